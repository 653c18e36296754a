#include "reference_ops/quantisation.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/float_format.h"
#include "core/vector_path.h"

namespace opsweep {

namespace {

/// Calls `visit(first, last, scale)` for each run of elements that share a scale.
template <class Visit>
void for_each_run(const TensorType& type, Visit visit) {
  const Quantisation& codes = type.quantisation.value();
  const int64_t size = type.elements();
  const int64_t run =
      codes.per_channel() ? element_count(type.shape, codes.axis + 1, type.shape.size()) : size;
  for (int64_t first = 0; first < size; first += run) {
    visit(first, first + run, codes.scales[first / run % codes.scales.size()]);
  }
}

class Encoder {
 public:
  Encoder(const TensorType& type, double scale)
      : scale_(scale),
        zero_point_(type.quantisation.value().zero_point),
        low_(static_cast<double>(lowest_of(type.dtype) - zero_point_)),
        high_(static_cast<double>(highest_of(type.dtype) - zero_point_)) {}

  int64_t operator()(double value) const {
    // Adding this leaves no fraction, so the addition does the rounding.
    constexpr double shifter = 0x1.8p52;
    const double steps = std::min(std::max(value / scale_, low_), high_);
    const int64_t rounded =
        std::bit_cast<int64_t>(steps + shifter) - std::bit_cast<int64_t>(shifter);
    return (std::isnan(value) ? 0 : rounded) + zero_point_;
  }

 private:
  double scale_;
  int64_t zero_point_;
  double low_;
  double high_;
};

/// Binary64 holds each product exactly, so it is rounded once.
Tensor dequantise_blocks(const Tensor& codes) {
  const Quantisation& blocks = codes.type().quantisation.value();
  const ChannelOf block_of(codes.type());
  Tensor values({blocks.real_type, codes.shape()});
  for (int64_t i = 0; i < values.size(); ++i) {
    const int64_t block = block_of(i);
    values.set_real(i, (codes.real(i) - blocks.zero(block)) * blocks.scale(block));
  }
  return values;
}

Tensor quantise_blocks(const Tensor& values, const TensorType& type) {
  const Quantisation& blocks = type.quantisation.value();
  const ChannelOf block_of(type);
  Tensor codes(type);
  for (int64_t i = 0; i < codes.size(); ++i) {
    const int64_t block = block_of(i);
    const double quotient = values.real(i) / blocks.scale(block);
    const double steps = std::isnan(quotient) ? 0 : quotient;
    codes.set_real(i, is_float(type.dtype) ? round_saturating(type.dtype, steps)
                                           : std::nearbyint(steps) + blocks.zero(block));
  }
  return codes;
}

}  // namespace

ChannelOf::ChannelOf(const TensorType& type) {
  if (type.quantisation && type.quantisation->per_channel()) {
    stride_ = row_major_strides(type.shape).at(type.quantisation->axis);
    block_ = type.quantisation->block;
    count_ =
        block_ > 0 ? type.shape[type.quantisation->axis] : std::ssize(type.quantisation->scales);
  }
}

Tensor dequantise(const Tensor& tensor) {
  const auto& quantisation = tensor.type().quantisation;
  if (!quantisation) {
    return tensor;
  }
  if (quantisation->in_blocks()) {
    return dequantise_blocks(tensor);
  }
  Tensor values({DType::float32, tensor.shape()});
  const auto convert = [&](auto code_at) {
    for_each_run(tensor.type(), [&](int64_t first, int64_t last, double scale) {
      vectorised([&, first, last, scale, code_at] {
        float* __restrict reals = values.data<float>();
        const double zero_point = quantisation->zero_point;
        for (int64_t i = first; i < last; ++i) {
          reals[i] = static_cast<float>((code_at(i) - zero_point) * scale);
        }
      });
    });
  };
  if (tensor.dtype() == DType::int8) {
    convert([codes = tensor.data<int8_t>()](int64_t i) { return codes[i]; });
  } else if (tensor.dtype() == DType::uint8) {
    convert([codes = tensor.data<uint8_t>()](int64_t i) { return codes[i]; });
  } else {
    convert([&](int64_t i) { return tensor.real(i); });
  }
  return values;
}

int64_t quantise(double value, const TensorType& type, int64_t channel) {
  return Encoder(type, type.scale(channel))(value);
}

Tensor quantise(const Tensor& values, const TensorType& type) {
  if (!type.quantisation) {
    return values;
  }
  if (type.quantisation->in_blocks()) {
    return quantise_blocks(values, type);
  }
  Tensor codes(type);
  for_each_run(type, [&](int64_t first, int64_t last, double scale) {
    const Encoder encode(type, scale);
    if (values.dtype() == DType::float32 && size_of(type.dtype) == 1) {
      vectorised([&] {
        std::transform(values.data<float>() + first, values.data<float>() + last,
                       codes.data<uint8_t>() + first, encode);
      });
      return;
    }
    for (int64_t i = first; i < last; ++i) {
      codes.set_integer(i, encode(values.real(i)));
    }
  });
  return codes;
}

Tensor converted(const Tensor& tensor, const TensorType& type) {
  const Tensor reals = dequantise(tensor);
  if (type.quantisation || reals.dtype() == type.dtype) {
    return quantise(reals, type);
  }
  return Tensor::of_reals(type.dtype, reals.shape(), reals.reals());
}

}  // namespace opsweep
