#include <numbers>

#include "core/ops/microsoft/contrib.h"

namespace opsweep::microsoft {
namespace {

constexpr int first_opset_with_gelu = 20;

OutputTypes infer_biased(const NodeView& node) {
  if (node.has_input(1)) {
    node.require(node.rank(0) > 0, "a scalar takes no bias");
    require_shape(node, 1, {node.shape(0).back()});
  }
  return like_input(node);
}

/// x·(1 + curve) / 2
Names gated_by(Parts& parts, const std::string& x, const std::string& curve) {
  return {parts.add("Mul", {x, add_affine(parts, curve, 0.5, 0.5)})};
}

Names expand_gelu(const NodeView& node, Parts& parts) {
  const std::string x = plus(parts, parts.input(0), parts.input(1));
  if (node.opset() >= first_opset_with_gelu) {
    return {parts.add("Gelu", {x})};
  }
  return gated_by(parts, x, parts.add("Erf", {add_affine(parts, x, 1 / std::numbers::sqrt2, 0)}));
}

Names expand_fast_gelu(const NodeView& node, Parts& parts) {
  const std::string x = plus(parts, parts.input(0), parts.input(1));
  if (node.opset() >= first_opset_with_gelu) {
    return {parts.add("Gelu", {x}, {{"approximate", std::string("tanh")}})};
  }
  constexpr double slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const std::string factor = add_affine(parts, parts.add("Mul", {x, x}), 0.044715 * slope, slope);
  return gated_by(parts, x, parts.add("Tanh", {parts.add("Mul", {x, factor})}));
}

Names expand_quick_gelu(const NodeView& node, Parts& parts) {
  const std::string x = parts.input(0);
  const std::string gate = parts.add("Sigmoid", {add_affine(parts, x, node.real("alpha"), 0)});
  return {parts.add("Mul", {x, gate})};
}

Operator gelu_operator(std::optional<Arity> bias, std::vector<AttributeSpec> attributes = {}) {
  Operator op{.family = bias ? key_of("BiasGelu") : "unary",
              .operands = {{"input"}},
              .attributes = std::move(attributes),
              .types = {{types::ieee | types::bfloat}},
              .infer = infer_biased};
  if (bias) {
    op.operands.push_back({.name = "bias", .arity = *bias, .domain = {-1, 1}});
  }
  return op;
}

const bool registered =
    define("Gelu", gelu_operator({}), expand_gelu) &&
    define("BiasGelu", gelu_operator(Arity::required), expand_gelu) &&
    define("FastGelu", gelu_operator(Arity::optional), expand_fast_gelu) &&
    define("QuickGelu", gelu_operator({}, {{"alpha", 1.702F}}), expand_quick_gelu);

}  // namespace
}  // namespace opsweep::microsoft
