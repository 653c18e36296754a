#include <cmath>

#include "reference_ops/fixed/affine/codes.h"
#include "reference_ops/fixed/tabulation.h"
#include "reference_ops/quantisation.h"

namespace opsweep::affine {
namespace {

Tensor requantised(const Tensor& codes, const TensorType& like, const Arithmetic& arithmetic) {
  const TensorType type{like.dtype, codes.shape(), like.quantisation};
  if (type == codes.type()) {
    return codes;
  }
  const Requantiser requantise(codes.type().scale() / type.scale(), type, arithmetic);
  return tabulated(codes, [&](const Tensor& some) {
    std::vector<int64_t> values = offsets_of(some);
    for (int64_t& value : values) {
      value = requantise(value);
    }
    Tensor result({type.dtype, some.shape(), type.quantisation});
    result.set_integers(values);
    return result;
  });
}

/// The node in real numbers, on inputs that already are values of `codes`.
Graph evaluated_on(const NodeView& node, const TensorType& codes, const Arithmetic& arithmetic) {
  Graph real = isolated(node);
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.op().operand(i).kind == OperandKind::data) {
      real.value(node.node().inputs[i]).data =
          dequantise(requantised(node.data(i), codes, arithmetic));
    }
  }
  evaluate_node(real, node.node());
  return real;
}

/// A value that came from a code returns to it under any rounding. Others are bounds or fills.
void store(const Tensor& values, Rounding rounding, Tensor& output) {
  const TensorType& type = output.type();
  if (Tensor nearest = quantise(values, type); dequantise(nearest).chars() == values.chars()) {
    output = std::move(nearest);
    return;
  }
  const double scale = type.scale();
  std::vector<int64_t> codes(values.size());
  for (int64_t i = 0; i < values.size(); ++i) {
    const float value = values.data<float>()[i];
    const double steps = std::nearbyint(value / scale);
    codes[i] = std::abs(steps) < 0x1p17 && static_cast<float>(steps * scale) == value
                   ? code_at(static_cast<int64_t>(steps), type)
                   : code_of(value, type, rounding);
  }
  output.set_integers(codes);
}

const bool registered = define_kernels({
    {"*", on_codes(select_codes)},
    {"Max", on_codes(select_codes)},
    {"Min", on_codes(select_codes)},
    {"MaxPool", on_codes(select_codes)},
    {"GlobalMaxPool", on_codes(select_codes)},
    {"ReduceMax", on_codes(select_codes)},
    {"ReduceMin", on_codes(select_codes)},
    {"Relu", on_codes(select_codes)},
    {"Clip", on_codes(select_codes)},
});

}  // namespace

void select_codes(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const TensorType* codes = &out[0].type();
  Graph real = evaluated_on(node, *codes, arithmetic);
  for (size_t i = 0; i < out.size(); ++i) {
    if (!node.has_output(i)) {
      continue;
    }
    const TensorType& type = out[i].type();
    if (type.quantisation &&
        (type.dtype != codes->dtype || type.quantisation != codes->quantisation)) {
      codes = &type;
      real = evaluated_on(node, type, arithmetic);
    }
    const Tensor& values = real.value(node.node().outputs[i]).data.value();
    if (type.quantisation) {
      store(values, arithmetic.rounding, out[i]);
    } else {
      out[i] = values;
    }
  }
}

}  // namespace opsweep::affine
