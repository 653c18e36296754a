#include "core/ops/microsoft/normalisation.h"

#include "core/formats/onnx_types.h"

namespace opsweep::microsoft {
namespace {

/// The value in the type of an output; empty if the node lacks that output.
std::string as_output(const NodeView& node, Parts& parts, size_t i, const std::string& name) {
  return node.has_output(i) ? cast_to(parts, name, node.output(i).real_dtype()) : "";
}

Shape reduced_from(Shape shape, size_t axis) {
  std::fill(shape.begin() + static_cast<ptrdiff_t>(axis), shape.end(), 1);
  return shape;
}

OutputTypes infer_plain_norm(const NodeView& node, size_t statistics) {
  for (size_t i = 1; i < node.input_count(); ++i) {
    node.require(!node.has_input(i) || broadcast(node.shape(i), node.shape(0)) == node.shape(0),
                 "input '{}' does not broadcast to {}", node.op().operand(i).name,
                 fmt::join(node.shape(0), "x"));
    require_type_of(node, i, 1);
  }
  const DType stash = dtype_from_onnx(node.integer("stash_type"));
  node.require(is_float(stash), "stash_type is {}", name_of(stash));
  OutputTypes outputs(1 + statistics, {stash, reduced_from(node.shape(0), node.axis())});
  outputs[0] = {node.input(1).real_dtype(), node.shape(0)};
  return outputs;
}

Names expand_plain_norm(const NodeView& node, Parts& parts, Centring centring) {
  const Normalised out =
      add_norm(node, parts, parts.input(0),
               {centring, node.axis(), parts.input(1), parts.input(2), node.output_count() > 1});
  const std::string result = as_output(node, parts, 0, out.result);
  if (centring == Centring::none) {
    return {result, as_output(node, parts, 1, out.inverse_deviation)};
  }
  return {result, as_output(node, parts, 1, out.mean),
          as_output(node, parts, 2, out.inverse_deviation)};
}

bool define_plain_norm(const std::string& type, Centring centring) {
  const bool centres = centring == Centring::mean;
  Operator op{.family = key_of("LayerNormalization"),
              .operands = {{"input"}, float_parameter("scale", {-2, 2})},
              .attributes = {{"epsilon", 1e-5F}, {"axis", -1}, {"stash_type", 1}},
              .types = {{types::ieee | types::bfloat}},
              .infer = [=](auto& node) { return infer_plain_norm(node, centres ? 2 : 1); },
              .features = {axis_feature()}};
  if (centres) {
    op.operands.push_back(float_parameter("bias", {-2, 2}, Arity::optional));
  }
  return define(type, std::move(op), [=](const NodeView& node, Parts& parts) {
    return expand_plain_norm(node, parts, centring);
  });
}

OutputTypes infer_skip_norm(const NodeView& node) {
  const Shape& shape = node.shape(0);
  node.require(shape.size() == 2 || shape.size() == 3, "the input has rank {}, not 2 or 3",
               shape.size());
  const Shape& skip = node.shape(1);
  node.require(skip.size() >= 2 && broadcast(skip, shape) == shape &&
                   std::equal(skip.end() - 2, skip.end(), shape.end() - 2),
               "skip is {}, which does not fit {}", to_string(skip), to_string(shape));
  for (size_t i = 2; i < node.input_count(); ++i) {
    require_shape(node, i, {shape.back()});
  }
  const TensorType like = like_input(node)[0];
  const TensorType statistic{DType::float32, reduced_from(shape, shape.size() - 1)};
  return {like, statistic, statistic, like};
}

Names expand_skip_norm(const NodeView& node, Parts& parts, Centring centring) {
  const bool centres = centring == Centring::mean;
  const size_t axis = node.rank(0) - 1;
  const std::string sum =
      plus(parts, plus(parts, parts.input(0), parts.input(1)), parts.input(centres ? 4 : 3));
  Normalised out = add_norm(node, parts, sum,
                            {centring, axis, parts.input(2), centres ? parts.input(3) : "",
                             node.has_output(1) || node.has_output(2)});
  if (!centres && node.has_output(1)) {
    // It takes off a mean of zero.
    out.mean = parts.constant(Tensor(TensorType{DType::float32, node.output(1).shape}));
  }
  return {out.result, as_output(node, parts, 1, out.mean),
          as_output(node, parts, 2, out.inverse_deviation), sum};
}

bool define_skip_norm(const std::string& type, Centring centring) {
  Operator op{.family = key_of("SkipLayerNormalization"),
              .operands = {{"input"}, {"skip"}, lane_operand("gamma", Arity::required)},
              .attributes = {{"epsilon", 1e-12F}},
              .infer = infer_skip_norm};
  if (centring == Centring::mean) {
    op.operands.push_back(lane_operand("beta", Arity::optional));
  }
  op.operands.push_back(lane_operand("bias", Arity::optional));
  return define(type, std::move(op), [=](const NodeView& node, Parts& parts) {
    return expand_skip_norm(node, parts, centring);
  });
}

const bool registered = define_plain_norm("LayerNormalization", Centring::mean) &&
                        define_plain_norm("SimplifiedLayerNormalization", Centring::none) &&
                        define_skip_norm("SkipLayerNormalization", Centring::mean) &&
                        define_skip_norm("SkipSimplifiedLayerNormalization", Centring::none);

}  // namespace

Normalised add_norm(const NodeView& node, Parts& parts, const std::string& input,
                    const Norm& norm) {
  constexpr int first_opset_with_layer_norm = 17;
  constexpr int first_opset_with_rms_norm = 23;
  const DType type = parts.type(input).real_dtype();
  const DType stash = type == DType::float64 ? type : DType::float32;
  const Attributes attributes{{"axis", static_cast<int64_t>(norm.axis)},
                              {"epsilon", static_cast<float>(node.real("epsilon"))},
                              {"stash_type", int64_t{onnx_type(stash)}}};
  if (norm.centring == Centring::mean && node.opset() >= first_opset_with_layer_norm) {
    Names results = parts.add("LayerNormalization", {input, norm.scale, norm.bias}, attributes,
                              norm.gives_statistics ? 3 : 1);
    results.resize(3);
    return {results[0], results[1], results[2]};
  }
  if (norm.centring == Centring::none && node.opset() >= first_opset_with_rms_norm &&
      !norm.gives_statistics) {
    return {parts.add("RMSNormalization", {input, norm.scale}, attributes)};
  }
  const auto mean_of = [&](const std::string& values) {
    return add_reduction(parts, "ReduceMean", values, norm.axis, parts.shape(input).size());
  };
  Normalised out;
  std::string x = cast_to(parts, input, stash);
  if (norm.centring == Centring::mean) {
    out.mean = mean_of(x);
    x = parts.add("Sub", {x, out.mean});
  }
  const std::string variance = mean_of(parts.add("Mul", {x, x}));
  const std::string deviation =
      parts.add("Sqrt", {plus(parts, variance, scalar_like(parts, x, node.real("epsilon")))});
  if (norm.gives_statistics) {
    out.inverse_deviation = parts.add("Div", {scalar_like(parts, x, 1), deviation});
  }
  const std::string unit =
      cast_to(parts, parts.add("Div", {x, deviation}), parts.type(norm.scale).real_dtype());
  out.result = plus(parts, parts.add("Mul", {unit, norm.scale}), norm.bias);
  return out;
}

Operand lane_operand(std::string name, Arity arity) {
  return {std::move(name), OperandKind::weights, arity, 1, {-2, 2}};
}

}  // namespace opsweep::microsoft
