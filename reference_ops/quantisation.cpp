#include "reference_ops/quantisation.h"

#include <algorithm>
#include <cmath>

namespace opsweep {

ChannelOf::ChannelOf(const TensorType& type) {
  if (type.quantisation && type.quantisation->per_channel()) {
    stride_ = row_major_strides(type.shape).at(type.quantisation->axis);
    count_ = std::ssize(type.quantisation->scales);
  }
}

Tensor dequantise(const Tensor& tensor) {
  const auto& quantisation = tensor.type().quantisation;
  if (!quantisation) {
    return tensor;
  }
  const ChannelOf channel_of(tensor.type());
  Tensor values({DType::float32, tensor.shape()});
  for (int64_t i = 0; i < tensor.size(); ++i) {
    values.data<float>()[i] = static_cast<float>((tensor.real(i) - quantisation->zero_point) *
                                                 quantisation->scale(channel_of(i)));
  }
  return values;
}

int64_t quantise(double value, const TensorType& type, int64_t channel) {
  const double steps = std::isnan(value) ? 0 : std::nearbyint(value / type.scale(channel));
  return static_cast<int64_t>(std::clamp(steps + type.quantisation.value().zero_point,
                                         static_cast<double>(lowest_of(type.dtype)),
                                         static_cast<double>(highest_of(type.dtype))));
}

Tensor quantise(const Tensor& values, const TensorType& type) {
  if (!type.quantisation) {
    return values;
  }
  const ChannelOf channel_of(type);
  Tensor codes(type);
  for (int64_t i = 0; i < codes.size(); ++i) {
    codes.set_integer(i, quantise(values.real(i), type, channel_of(i)));
  }
  return codes;
}

}  // namespace opsweep
