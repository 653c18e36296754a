#pragma once

#include "conformance/verdicts/compare.h"

namespace opsweep {

/// Objects to a float output whose errors, taken together, are more than roundings add up to,
/// though each may be within its bound.
std::optional<Mismatch> compare_in_aggregate(const Envelope& envelope, const Tensor& actual);

}  // namespace opsweep
