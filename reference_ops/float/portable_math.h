#pragma once

namespace opsweep {

/// e^x within 2 ULPs, from basic arithmetic alone, so its bits are the same on every machine.
double portable_exp(double x);

}  // namespace opsweep
