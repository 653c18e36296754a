#include "core/ops/unary.h"

#include <limits>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

constexpr float largest_float = std::numeric_limits<float>::max();

/// A float function whose only later version added bfloat16.
Operator function(int since, int bfloat_since, Domain domain = {}) {
  return unary_operator({since, bfloat_since}, floats_with_bfloat_from(bfloat_since), domain);
}

Operator activation(int since, int bfloat_since, std::vector<AttributeSpec> attributes) {
  return unary_operator({since, bfloat_since}, floats_with_bfloat_from(bfloat_since), {},
                        std::move(attributes));
}

Operator with_integers(int since, TypeSet integers) {
  return unary_operator({since, 13}, {{types::ieee | integers}, {types::bfloat, 13}});
}

Operator predicate(std::vector<int> versions, std::vector<TypesSince> types,
                   std::vector<AttributeSpec> attributes = {}) {
  Operator op = unary_operator(std::move(versions), std::move(types), {}, std::move(attributes));
  op.infer = [](auto& node) { return OutputTypes{{DType::boolean, node.shape(0)}}; };
  return op;
}

Operator relu_operator() {
  Operator op = unary_operator({6, 13, 14},
                               {{types::ieee}, {types::bfloat, 13}, {types::signed_integers, 14}});
  op.effect = Effect::selects;
  return op;
}

OutputTypes infer_clip(const NodeView& node) {
  for (const size_t bound : {1, 2}) {
    node.require(
        !node.has_input(bound) || (node.input(bound).elements() == 1 &&
                                   node.input(bound).real_dtype() == node.input(0).real_dtype()),
        "{} must be one value of the input's type", node.op().operand(bound).name);
  }
  return like_input(node);
}

std::vector<Feature> clip_features() {
  const auto bound = [](double ClipBounds::* end) {
    return [end](const NodeView& node) {
      const bool is_known =
          node.has_input(1) == node.has_data(1) && node.has_input(2) == node.has_data(2);
      return is_known ? FeatureValue(clip_bounds(node).*end) : FeatureValue();
    };
  };
  return {{"low", "the lower bound, if both are known", bound(&ClipBounds::low)},
          {"high", "the upper bound, if both are known", bound(&ClipBounds::high)}};
}

std::vector<Node> upgrade_clip(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  if (node.opset() < 11 && into.opset >= 11) {
    for (const char* bound : {"min", "max"}) {
      upgraded.inputs.push_back(into.add_constant(
          bound, Tensor::of_reals(node.input(0).real_dtype(), {}, {node.real(bound)})));
    }
    upgraded.attributes.clear();
  }
  return {upgraded};
}

Operator in_own_domain(Operator op) {
  op.domain = domains::own;
  return op;
}

const bool functions_declared = operators().add({
    {"Abs", with_integers(6, types::integers)},
    {"Acos", function(7, 22, {-1, 1})},
    {"Acosh", function(9, 22, {1, 8})},
    {"Asin", function(7, 22, {-1, 1})},
    {"Asinh", function(9, 22)},
    {"Atan", function(7, 22)},
    {"Atanh", function(9, 22, {-0.95, 0.95})},
    {"BitwiseNot", unary_operator({18}, {{types::integers}}, {-4e18, 4e18})},
    {"Ceil", function(6, 13)},
    {"Cos", function(7, 22)},
    {"Cosh", function(9, 22)},
    // Opsets 9 to 12 also name the integers, with no meaning given; opset 13 withdrew them.
    {"Erf", function(9, 13)},
    {"Exp", function(6, 13)},
    {"Expm1", unary_operator({29}, floats_with_bfloat_from(29))},
    {"Floor", function(6, 13)},
    {"IsInf", predicate({10, 20},
                        {{{DType::float32, DType::float64}},
                         {types::ieee | types::bfloat | types::float8, 20}},
                        {{"detect_negative", 1}, {"detect_positive", 1}})},
    {"IsNaN",
     predicate({9, 13, 20}, low_bit_types(floats_with_bfloat_from(13), 20, types::float8))},
    {"Log", function(6, 13, {0.125, 8})},
    {"Log1p", unary_operator({29}, floats_with_bfloat_from(29), {-0.875, 8})},
    {"Neg", with_integers(6, types::signed_integers)},
    {"Not", unary_operator({1}, {{types::boolean}})},
    {"Reciprocal", function(6, 13, {.low = 0.25, .high = 4, .excludes_zero = true})},
    {"Round", function(11, 22)},
    {"Sign", with_integers(9, types::integers)},
    {"Sin", function(7, 22)},
    {"Sinh", function(9, 22)},
    {"Sqrt", function(6, 13, {0, 8})},
    {"Tan", function(7, 22, {-1.4, 1.4})},
});

const bool activations_declared = operators().add({
    {"Celu", unary_operator({12, 28}, {{{DType::float32}}, {types::ieee | types::bfloat, 28}}, {},
                            {{"alpha", 1.0F}})},
    {"Elu", activation(6, 22, {{"alpha", 1.0F}})},
    {"Gelu", unary_operator({20}, floats_with_bfloat_from(20), {},
                            {{"approximate", std::string("none"), {"none", "tanh"}}})},
    {"HardSigmoid", activation(6, 22, {{"alpha", 0.2F}, {"beta", 0.5F}})},
    {"HardSwish", function(14, 22)},
    {"LeakyRelu", activation(6, 16, {{"alpha", 0.01F}})},
    {"Mish", function(18, 22)},
    {"Relu", relu_operator()},
    {"Selu", activation(6, 22, {{"alpha", 1.67326319F}, {"gamma", 1.05070102F}})},
    {"Shrink",
     unary_operator({9}, {{types::ieee | types::integers}}, {}, {{"bias", 0.0F}, {"lambd", 0.5F}})},
    {"Sigmoid", function(6, 13)},
    {"Softplus", function(1, 22)},
    {"Softsign", function(1, 22)},
    {"Swish", unary_operator({24}, floats_with_bfloat_from(24), {}, {{"alpha", 1.0F}})},
    {"Tanh", function(6, 13)},
    // What the graph passes make of x × Sigmoid(x), at any opset.
    {"opsweep.Silu", in_own_domain(function(6, 13))},
    {"ThresholdedRelu", activation(10, 22, {{"alpha", 1.0F}})},
    {"Clip",
     {.family = "clip",
      .versions = {6, 11, 12, 13},
      .operands = {{"input"},
                   {"min", OperandKind::parameter, Arity::optional, 11},
                   {"max", OperandKind::parameter, Arity::optional, 11}},
      .attributes = {{.name = "min", .initial = -largest_float, .until = 10},
                     {.name = "max", .initial = largest_float, .until = 10}},
      .types = {{types::ieee}, {types::integers, 12}, {types::bfloat, 13}},
      .infer = infer_clip,
      .features = clip_features(),
      .upgrade = upgrade_clip}},
});

}  // namespace

Operator unary_operator(std::vector<int> versions, std::vector<TypesSince> types, Domain domain,
                        std::vector<AttributeSpec> attributes) {
  return {.family = "unary",
          .versions = std::move(versions),
          .operands = {{.name = "input", .domain = domain}},
          .attributes = std::move(attributes),
          .types = std::move(types),
          .infer = like_input};
}

ClipBounds clip_bounds(const NodeView& node) {
  if (node.opset() < 11) {
    return {node.real("min"), node.real("max")};
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return {node.scalar_or(1, -infinity), node.scalar_or(2, infinity)};
}

}  // namespace opsweep
