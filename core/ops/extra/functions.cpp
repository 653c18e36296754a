#include "core/formats/onnx_types.h"
#include "core/ops/extra/extra.h"

namespace opsweep {
namespace {

using Formula = std::string (*)(Parts& parts, const std::string& x, float a, float b);

/// An activation with the constants `a` and `b`.
bool define_activation(const std::string& name, float a, float b, Formula formula) {
  return define_extra(
      name,
      {.family = "opsweep.Activation", .attributes = {{"a", a}, {"b", b}}, .infer = like_input},
      [formula](const NodeView& node, Parts& parts) -> Names {
        return {formula(parts, parts.input(0), static_cast<float>(node.real("a")),
                        static_cast<float>(node.real("b")))};
      });
}

std::string hard_sigmoid(Parts& parts, const std::string& x, float a, float b) {
  return parts.add("HardSigmoid", {x}, {{"alpha", a}, {"beta", b}});
}

std::string scaled(Parts& parts, const char* op, const std::string& x, float outer, float inner) {
  return add_affine(parts, parts.add(op, {add_affine(parts, x, inner, 0)}), outer, 0);
}

Operator pair_operator(TypeSet types) {
  return {.family = "binary", .operands = {{"a"}, {"b"}}, .types = {{types}}};
}

/// Counts the boundaries that a value lies above, or with `right` at or above.
Names expand_bucketize(const NodeView& node, Parts& parts) {
  const Reals& boundaries = node.reals("boundaries");
  node.require(!boundaries.empty(), "has no boundaries");
  Shape column = node.shape(0);
  column.push_back(1);
  const std::string edges =
      parts.constant(Tensor::of_reals(node.input(0).real_dtype(), {std::ssize(boundaries)},
                                      {boundaries.begin(), boundaries.end()}));
  const std::string passed = parts.add(node.integer("right") != 0 ? "GreaterOrEqual" : "Greater",
                                       {parts.reshape(parts.input(0), column), edges});
  const std::string counts = add_reduction(
      parts, "ReduceSum", parts.add("Cast", {passed}, {{"to", onnx_type(DType::int64)}}),
      node.rank(0), node.rank(0) + 1);
  return {parts.reshape(counts, node.shape(0))};
}

/// Rounds to the nearest of the values that the codes from `low` to `high` stand for.
Names expand_fake_quantize(const NodeView& node, Parts& parts) {
  node.require(node.real("scale") > 0, "its scale is not positive");
  const std::string scale = parts.scalar(node.real("scale"));
  const auto steps = [&](const char* bound) {
    return parts.scalar(static_cast<double>(node.integer(bound) - node.integer("zero_point")));
  };
  const std::string rounded = parts.add("Round", {parts.add("Div", {parts.input(0), scale})});
  return {parts.add("Mul", {parts.add("Clip", {rounded, steps("low"), steps("high")}), scale})};
}

const bool registered =
    define_activation("Linear", 1.5, -0.25,
                      [](Parts& parts, const std::string& x, float a, float b) {
                        return add_affine(parts, x, a, b);
                      }) &&
    define_activation("HardSwish", 1.0F / 6, 0.5,
                      [](Parts& parts, const std::string& x, float a, float b) {
                        return parts.add("Mul", {hard_sigmoid(parts, x, a, b), x});
                      }) &&
    define_extra("HSigmoid", {.family = "unary"},
                 [](auto&, Parts& parts) -> Names {
                   return {hard_sigmoid(parts, parts.input(0), 1.0F / 6, 0.5)};
                 }) &&
    define_activation("ReLUN", 0.125, 3,
                      [](Parts& parts, const std::string& x, float a, float b) {
                        const std::string capped = parts.add("Clip", {x, "", parts.scalar(b)});
                        return parts.add("LeakyRelu", {capped}, {{"alpha", a}});
                      }) &&
    define_activation("SoftPlus", 1, 1,
                      [](Parts& parts, const std::string& x, float a, float b) {
                        return scaled(parts, "Softplus", x, a, b);
                      }) &&
    define_activation("ScaledTanh", 1, 1,
                      [](Parts& parts, const std::string& x, float a, float b) {
                        return scaled(parts, "Tanh", x, a, b);
                      }) &&
    define_extra("Swish", {.family = "opsweep.Activation", .attributes = {{"a", 1.0F}}},
                 [](const NodeView& node, Parts& parts) -> Names {
                   const auto a = static_cast<float>(node.real("a"));
                   return {parts.add(
                       "Mul", {parts.input(0), scaled(parts, "Sigmoid", parts.input(0), 1, a)})};
                 }) &&
    define_extra("Expm1", {.family = "unary", .infer = like_input}) &&
    define_extra("Log1p", {.family = "unary",
                           .operands = {{.name = "input", .domain = {-0.875, 4}}},
                           .infer = like_input}) &&
    define_extra(
        "NotEqual", pair_operator(types::classic),
        [](auto&, Parts& parts) -> Names {
          return {parts.add("Not", {parts.add("Equal", {parts.input(0), parts.input(1)})})};
        }) &&
    define_extra("SquaredDifference", pair_operator(types::ieee),
                 [](auto&, Parts& parts) -> Names {
                   const std::string apart = parts.add("Sub", {parts.input(0), parts.input(1)});
                   return {parts.add("Mul", {apart, apart})};
                 }) &&
    define_extra("Bucketize", {.attributes = {{"boundaries", Reals()}, {"right", 0}}},
                 expand_bucketize) &&
    define_extra(
        "FakeQuantize",
        {.attributes = {{"scale", 0.03125F}, {"zero_point", 0}, {"low", -128}, {"high", 127}}},
        expand_fake_quantize);

}  // namespace
}  // namespace opsweep
