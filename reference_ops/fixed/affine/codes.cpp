#include "reference_ops/fixed/affine/codes.h"

#include <algorithm>
#include <cmath>

#include "reference_ops/quantisation.h"

namespace opsweep::affine {
namespace {

bool is_narrow(const TensorType& type) { return type.quantisation && size_of(type.dtype) <= 2; }

}  // namespace

bool define_kernels(std::initializer_list<std::pair<std::string, FixedKernel>> kernels) {
  for (const auto& [op, kernel] : kernels) {
    fixed_kernels().add({{"nnapi/" + op, kernel}, {"snpe/" + op, kernel}});
  }
  return true;
}

bool holds_codes(const TensorType& type) {
  return is_narrow(type) && !type.quantisation->per_channel();
}

bool reads_codes(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    const OperandKind kind = node.op().operand(i).kind;
    if (!node.has_input(i) || kind == OperandKind::bias || kind == OperandKind::parameter) {
      continue;
    }
    const TensorType& type = node.input(i);
    const bool by_output_channel = kind == OperandKind::weights && is_narrow(type) &&
                                   node.op().weight_axis &&
                                   type.quantisation->axis == node.op().weight_axis(node);
    if (!holds_codes(type) && !by_output_channel) {
      return false;
    }
  }
  return true;
}

FixedKernel on_codes(FixedKernel kernel) {
  return [kernel = std::move(kernel)](auto& node, auto& arithmetic, Outputs out) {
    if (reads_codes(node) && holds_codes(out[0].type())) {
      kernel(node, arithmetic, out);
    } else {
      compute_in_reals(node, arithmetic, out);
    }
  };
}

std::vector<int64_t> offsets_of(const Tensor& codes) {
  std::vector<int64_t> offsets = codes.integers();
  const int64_t zero_point = codes.type().quantisation.value().zero_point;
  for (int64_t& offset : offsets) {
    offset -= zero_point;
  }
  return offsets;
}

int64_t code_at(Int128 offset, const TensorType& type) {
  return saturate(offset + type.quantisation->zero_point, type.dtype);
}

Requantiser::Requantiser(double factor, const TensorType& output, const Arithmetic& arithmetic)
    : multiplier_(Multiplier::of(factor, arithmetic)),
      rounding_(arithmetic.rounding),
      output_(&output) {}

Arithmetic rounding_once(Arithmetic arithmetic) {
  arithmetic.double_rounding = false;
  return arithmetic;
}

int64_t code_of(double value, const TensorType& type, Rounding rounding, int64_t channel) {
  // A float32 too small for this fraction rounds like any other value of its sign.
  constexpr int fraction_bits = 28;
  const double steps = static_cast<float>(value / type.scale(channel));
  const double held = std::isnan(steps) ? 0 : std::clamp(steps, -0x1p33, 0x1p33);
  const auto fixed = static_cast<int64_t>(std::floor(std::ldexp(held, fraction_bits)));
  return code_at(shift_rounded(fixed, fraction_bits, rounding), type);
}

Tensor codes_of(const Tensor& values, const TensorType& type, Rounding rounding) {
  if (!type.quantisation) {
    return values;
  }
  const ChannelOf channel_of(type);
  Tensor codes(type);
  for (int64_t i = 0; i < codes.size(); ++i) {
    codes.set_integer(i, code_of(values.real(i), type, rounding, channel_of(i)));
  }
  return codes;
}

void compute_in_reals(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  Graph real = isolated(node);
  evaluate_node(real, node.node());
  for (size_t i = 0; i < out.size(); ++i) {
    if (node.has_output(i)) {
      out[i] = codes_of(real.value(node.node().outputs[i]).data.value(), out[i].type(),
                        arithmetic.rounding);
    }
  }
}

}  // namespace opsweep::affine
