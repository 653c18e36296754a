#include <algorithm>

#include "core/ops/operands.h"
#include "core/values.h"

// Operators that pass their input's elements on in the same order.

namespace opsweep {
namespace {

OutputTypes infer_squeeze(const NodeView& node) {
  Shape shape = node.shape(0);
  const auto listed = node.list("axes", 1);
  if (!listed) {
    std::erase(shape, 1);
    OutputTypes types = with_shape(node, shape);
    types[0].sizes = node.input(0).is_exact() ? Sizes::exact : Sizes::unranked;
    return types;
  }
  for (const size_t axis : distinct_axes(node, *listed, node.rank(0))) {
    node.require(shape[axis] == 1, "axis {} has size {}, not 1", axis, shape[axis]);
    shape[axis] = -1;
  }
  std::erase(shape, -1);
  return with_shape(node, shape);
}

OutputTypes infer_unsqueeze(const NodeView& node) {
  const auto listed = node.list("axes", 1);
  node.require(listed.has_value(), "needs its axes");
  std::vector<size_t> axes = distinct_axes(node, *listed, node.rank(0) + std::ssize(*listed));
  std::ranges::sort(axes);
  Shape shape = node.shape(0);
  for (const size_t axis : axes) {
    shape.insert(shape.begin() + axis, 1);
  }
  return with_shape(node, shape);
}

std::vector<Node> upgrade_axes(const NodeView& node, Graph& into) {
  return {into.opset < 13 ? node.node() : with_lists_as_inputs(node, into, {"axes"})};
}

OutputTypes infer_dropout(const NodeView& node) {
  return {like_input(node)[0],
          {node.opset() < 10 ? node.input(0).real_dtype() : DType::boolean, node.shape(0)}};
}

/// Before opset 12 a Dropout never trains, so its ratio has no effect.
std::vector<Node> upgrade_dropout(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  upgraded.attributes.erase("is_test");
  if (into.opset >= 12) {
    upgraded.attributes.erase("ratio");
  }
  return {upgraded};
}

FeatureValue is_training(const NodeView& node) {
  return node.has_input(2) && (!node.has_data(2) || node.scalar_or(2, 0) != 0);
}

Operator axes_operator(const char* family, Arity arity, OutputTypes (*infer)(const NodeView&)) {
  return {.family = family,
          .versions = {1, 11, 13, 21, 23, 24, 25},
          .operands = {{"input"}, typed_parameter("axes", {DType::int64}, arity, 13)},
          .attributes = {{.name = "axes", .until = 12}},
          .types = low_bit_types(movable_types(), 21),
          .infer = infer,
          .effect = Effect::moves,
          .upgrade = upgrade_axes};
}

const bool registered = operators().add({
    {"Squeeze", axes_operator("squeeze", Arity::optional, infer_squeeze)},
    {"Unsqueeze", axes_operator("unsqueeze", Arity::required, infer_unsqueeze)},
    {"Identity",
     {.family = "any_shape",
      .versions = {1, 13, 14, 16, 19, 21, 23, 24, 25},
      .operands = {{.name = "input", .sequences_since = 14, .optionals_since = 16}},
      .types = low_bit_types(movable_types()),
      .infer = [](const NodeView& node) { return OutputTypes{unquantised_type(node.input(0))}; },
      .effect = Effect::moves}},
    {"Dropout",
     {.family = "dropout",
      .versions = {6, 7, 10, 12, 13, 22},
      .operands = {{"input"},
                   typed_parameter("ratio", types::ieee | types::bfloat, Arity::optional, 12),
                   typed_parameter("training_mode", types::boolean, Arity::optional, 12)},
      .attributes = {{.name = "is_test", .initial = 0, .until = 6},
                     {.name = "ratio", .initial = 0.5F, .until = 11},
                     {.name = "seed", .since = 12}},
      .types = floats_with_bfloat_from(13),
      .infer = infer_dropout,
      .effect = Effect::moves,
      .features = {{"training", "it may drop elements", is_training}},
      .upgrade = upgrade_dropout}},
});

}  // namespace
}  // namespace opsweep
