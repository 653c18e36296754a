#pragma once

#include <complex>
#include <cstdint>

namespace opsweep {

/// e^(2πi·steps/period) for steps ≥ 0, from basic arithmetic alone. Quarter turns are exact, and
/// each part is within a few ULPs of binary64.
std::complex<double> turned(int64_t steps, int64_t period);

}  // namespace opsweep
