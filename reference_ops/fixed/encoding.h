#pragma once

#include "core/tensor.h"
#include "reference_ops/fixed/arithmetic.h"

namespace opsweep {

/// The profile's quantisation for values in [low, high], in which zero is exact. A range of no
/// width gets the scale 1.
Quantisation encode_range(double low, double high, DType codes, const Arithmetic& arithmetic);

}  // namespace opsweep
