#include "models/npu/driver/encoding.h"

#include "core/ops/operator.h"
#include "models/npu/hw/rounding.h"

namespace opsweep::npu {

Format format_for(const TensorType& type) {
  if (!type.quantisation) {
    return {type.dtype};
  }
  return {type.dtype, true, type.quantisation->zero_point, type.quantisation->scale()};
}

bool runs_on_codes(const NodeView& node, bool sums) {
  const auto fits = [](const TensorType& type, int widest, bool weights) {
    return type.quantisation && !type.quantisation->in_blocks() && size_of(type.dtype) <= widest &&
           (weights || !type.quantisation->per_channel());
  };
  for (size_t i = 0; i < node.input_count(); ++i) {
    const OperandKind kind = node.op().operand(i).kind;
    if (node.has_input(i) && (kind == OperandKind::data || kind == OperandKind::weights) &&
        !fits(node.input(i), 2, kind == OperandKind::weights)) {
      return false;
    }
  }
  return fits(node.output(), 2, false) ||
         (sums && node.output().dtype == DType::int32 && fits(node.output(), 4, true));
}

bool touches_codes(const NodeView& node) {
  const auto is_coded = [&](const std::string& name) {
    return !name.empty() && node.graph().value(name).type.quantisation;
  };
  return std::ranges::any_of(node.node().inputs, is_coded) ||
         std::ranges::any_of(node.node().outputs, is_coded);
}

Scale encode_single_scale(double factor, int multiplier_bits) {
  constexpr int longest_shift = 96;
  int exponent = 0;
  std::frexp(factor, &exponent);
  for (int shift = std::min(multiplier_bits - exponent, longest_shift);; --shift) {
    const int64_t multiplier = rounded_integer(std::ldexp(factor, shift), Rounding::half_even);
    if (!std::isfinite(factor) || std::abs(multiplier) >> multiplier_bits == 0) {
      return {.multiplier = static_cast<int32_t>(multiplier), .shift = static_cast<int16_t>(shift)};
    }
  }
}

Scale encode_scale(double factor, const Numerics& numerics) {
  Scale scale = encode_single_scale(factor, numerics.multiplier_bits);
  if (numerics.double_rounding) {
    scale.high_shift = std::min<int16_t>(scale.shift, numerics.multiplier_bits);
    scale.shift -= scale.high_shift;
  }
  return scale;
}

}  // namespace opsweep::npu
