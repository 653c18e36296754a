#include "core/ops/nnapi/operation.h"

#include "core/formats/onnx_types.h"
#include "core/ops/operands.h"

namespace opsweep::nnapi {
namespace {

bool is_channels_last(const NodeView& node) {
  node.require(node.rank(0) == 4, "the input has rank {}, not 4", node.rank(0));
  return node.text("layout") == "NHWC";
}

}  // namespace

bool define_with_results(const std::string& name, Operator op, const Expansion& expansion) {
  op.family = "nnapi." + (op.family.empty() ? name : op.family);
  if (op.types.empty()) {
    op.types = {{floats}};
  }
  op.channels_last = [](const NodeView& node) {
    return !node.has("layout") || node.text("layout") == "NHWC";
  };
  return define_vendor_layer(domains::nnapi, name, opset, std::move(op), expansion);
}

bool define(const std::string& name, Operator op, const Formula& formula) {
  return define_with_results(name, std::move(op), [formula](const NodeView& node, Parts& parts) {
    return Names{formula(node, parts)};
  });
}

AttributeSpec activation_attribute() {
  return {"activation", "none", {"none", "relu", "relu1", "relu6"}};
}

std::string add_activation(Parts& parts, const std::string& input, const std::string& activation) {
  const auto clip = [&](double low, double high) {
    const DType type = parts.type(input).real_dtype();
    return parts.add("Clip", {input, parts.constant(Tensor::of_reals(type, {}, {low})),
                              parts.constant(Tensor::of_reals(type, {}, {high}))});
  };
  if (activation == "relu1" || activation == "relu6") {
    return activation == "relu1" ? clip(-1, 1) : clip(0, 6);
  }
  if (activation == "none") {
    return input;
  }
  return parts.add(activation == "relu"   ? "Relu"
                   : activation == "tanh" ? "Tanh"
                                          : "Sigmoid",
                   {input});
}

AttributeSpec layout_attribute() { return {"layout", "NHWC", {"NHWC", "NCHW"}}; }

std::string in_channels_first(const NodeView& node, Parts& parts,
                              const std::function<std::string(const std::string&)>& body) {
  return is_channels_last(node)
             ? parts.transpose(body(parts.transpose(parts.input(0), {0, 3, 1, 2})), {0, 2, 3, 1})
             : body(parts.input(0));
}

Shape channels_first_shape(const NodeView& node) {
  const Shape& x = node.shape(0);
  return is_channels_last(node) ? Shape{x[0], x[3], x[1], x[2]} : x;
}

Integers sizes_in(const NodeView& node, const std::string& name, size_t count, int64_t least) {
  const Integers& values = node.integers(name);
  node.require(values.size() == count, "{} has {} values, not {}", name, values.size(), count);
  for (const int64_t value : values) {
    node.require(least <= value && value <= 1 << 30, "{} holds {}, outside [{}, 2^30]", name, value,
                 least);
  }
  return values;
}

Integers standard_pads(const Integers& pairs) {
  Integers pads;
  for (const size_t end : {0, 1}) {
    for (size_t i = end; i < pairs.size(); i += 2) {
      pads.push_back(pairs[i]);
    }
  }
  return pads;
}

std::string in_float32(Parts& parts, const std::string& input,
                       const std::function<std::string(const std::string&)>& body) {
  if (parts.type(input).dtype != DType::float16) {
    return body(input);
  }
  const std::string wide = body(parts.add("Cast", {input}, {{"to", onnx_type(DType::float32)}}));
  return parts.add("Cast", {wide}, {{"to", onnx_type(DType::float16)}});
}

std::string factor_for(Parts& parts, const std::string& like, double value) {
  const TensorType type = parts.type(like);
  if (!type.quantisation) {
    return parts.constant(Tensor::of_reals(type.dtype, {}, {value}));
  }
  Tensor code({type.dtype, {}, Quantisation{{static_cast<float>(value)}}});
  code.set_integer(0, 1);
  return parts.constant(std::move(code));
}

std::string held_as(Parts& parts, const std::string& name, DType dtype, Quantisation codes) {
  if (parts.type(parts.input(0)).quantisation) {
    TensorType& type = parts.graph().value(name).type;
    type.dtype = dtype;
    type.quantisation = std::move(codes);
  }
  return name;
}

AttributeSpec scalars_attribute() { return {"scalars", 0}; }

std::string at_least_a_vector(const NodeView& node, Parts& parts, const std::string& result) {
  return parts.shape(result).empty() && !flag_of(node, "scalars") ? parts.reshape(result, {1})
                                                                  : result;
}

}  // namespace opsweep::nnapi
