#pragma once

#include "core/tensor.h"

namespace opsweep {

/// A quantised tensor's values as float32; any other tensor as it is.
Tensor dequantise(const Tensor& tensor);

/// The code nearest to a real value, ties to even, saturated. NaN gives the zero point.
int64_t quantise(double value, const TensorType& type, int64_t channel = 0);

/// `values` in a quantised type of the same shape; unchanged if `type` is not quantised.
Tensor quantise(const Tensor& values, const TensorType& type);

/// Real values or codes in another type of the same shape.
Tensor converted(const Tensor& tensor, const TensorType& type);

/// Tells which of a quantised tensor's scales applies to an element.
class ChannelOf {
 public:
  explicit ChannelOf(const TensorType& type);
  int64_t operator()(int64_t index) const { return count_ == 1 ? 0 : index / stride_ % count_; }

 private:
  int64_t stride_ = 1;
  int64_t count_ = 1;
};

}  // namespace opsweep
