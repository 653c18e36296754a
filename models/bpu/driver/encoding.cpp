#include "models/bpu/driver/encoding.h"

#include <algorithm>
#include <cmath>

namespace opsweep::bpu {

int32_t encode_integer(double value, int32_t limit) {
  return std::isnan(value)
             ? 0
             : static_cast<int32_t>(std::lrint(std::clamp<double>(value, -limit, limit)));
}

Scale encode_scale(double factor) {
  constexpr int32_t largest = (1 << Scale::multiplier_bits) - 1;
  int32_t shift = 0;
  for (; shift < Scale::longest_shift && std::abs(2 * factor) < largest + 0.5; ++shift) {
    factor *= 2;
  }
  return {encode_integer(factor, largest), shift};
}

Scale encode_rescale(const TensorType& from, const TensorType& to) {
  return encode_scale(from.scale() / to.scale());
}

Blend encode_blend(double first, double second) {
  const int32_t shift = encode_scale(std::max(std::abs(first), std::abs(second))).shift;
  return {encode_integer(std::ldexp(first, shift)), encode_integer(std::ldexp(second, shift)),
          shift};
}

std::vector<double> decode_constant(const NodeView& node, size_t input) {
  const TensorType& type = node.input(input);
  if (!node.has_data(input)) {
    return std::vector<double>(type.elements());
  }
  std::vector<double> values = node.data(input).reals();
  if (const auto& quantisation = type.quantisation) {
    const int64_t run = quantisation->per_channel()
                            ? element_count(type.shape, quantisation->axis + 1, type.shape.size())
                            : 1;
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      values[i] =
          static_cast<float>(values[i] * type.scale(i / run % std::ssize(quantisation->scales)));
    }
  }
  return values;
}

int32_t encode_value(double value, const TensorType& type) {
  return static_cast<int32_t>(std::clamp<int64_t>(encode_integer(value / type.scale()),
                                                  lowest_of(type.dtype), highest_of(type.dtype)));
}

}  // namespace opsweep::bpu
