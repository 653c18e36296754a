#pragma once

#include "core/tensor.h"

namespace opsweep {

/// A quantised tensor's values in its real type; any other tensor as it is.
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
  int64_t operator()(int64_t index) const {
    if (block_ > 0) {
      const int64_t line = index / stride_;
      return (line / count_ * ceil_div(count_, block_) + line % count_ / block_) * stride_ +
             index % stride_;
    }
    return count_ == 1 ? 0 : index / stride_ % count_;
  }

 private:
  int64_t stride_ = 1;
  /// The length of the axis.
  int64_t count_ = 1;
  int64_t block_ = 0;
};

}  // namespace opsweep
