#pragma once

#include "core/tensor.h"

namespace opsweep {

enum class Numerator : uint8_t { one, x };

/// The correctly rounded numerator / (1 + e^−x) of float32 tensors, in vectors. It gives NaN
/// wherever its estimate cannot decide.
void estimate_logistic(const Tensor& input, Numerator numerator, Tensor& output);

}  // namespace opsweep
