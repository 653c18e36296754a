#pragma once

#include <span>

#include "core/tensor.h"

namespace opsweep::stepwise {

inline float float_at(const Tensor& tensor, int64_t index) {
  return static_cast<float>(tensor.real(index));
}

/// Correctly rounded.
float rounded_exp(float x);
float rounded_tanh(float x);

/// Turns a row into its shares.
void take_softmax(std::span<float> row);

}  // namespace opsweep::stepwise
