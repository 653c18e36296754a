#include "core/ops/unary.h"

#include <limits>

namespace opsweep {
namespace {

constexpr float largest_float = std::numeric_limits<float>::max();

Operator unary_operator(std::vector<int> versions, std::vector<TypesSince> types,
                        Effect effect = Effect::computes) {
  return {.family = "unary",
          .versions = std::move(versions),
          .operands = {{"input"}},
          .types = std::move(types),
          .infer = like_input,
          .effect = effect};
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

const std::vector<TypesSince> floats{{types::ieee}, {types::bfloat, 13}};

const bool declared = operators().add({
    {"Sigmoid", unary_operator({6, 13}, floats)},
    {"Tanh", unary_operator({6, 13}, floats)},
    {"Relu",
     unary_operator({6, 13, 14}, {{types::ieee}, {types::bfloat, 13}, {types::signed_integers, 14}},
                    Effect::selects)},
    {"Clip",
     {.family = "clip",
      .versions = {6, 11, 12, 13},
      .operands = {{"input"},
                   {"min", OperandKind::parameter, Arity::optional, 11},
                   {"max", OperandKind::parameter, Arity::optional, 11}},
      .attributes = {{.name = "min", .initial = -largest_float, .until = 10},
                     {.name = "max", .initial = largest_float, .until = 10}},
      .types = {{types::ieee}, {types::integers, 12}, {types::bfloat, 13}},
      .infer = like_input,
      .upgrade = upgrade_clip}},
});

}  // namespace

ClipBounds clip_bounds(const NodeView& node) {
  if (node.opset() < 11) {
    return {node.real("min"), node.real("max")};
  }
  constexpr double infinity = std::numeric_limits<double>::infinity();
  return {node.scalar_or(1, -infinity), node.scalar_or(2, infinity)};
}

}  // namespace opsweep
