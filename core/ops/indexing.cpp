#include <algorithm>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

/// `shape` with its axes [first, last) replaced.
Shape spliced(Shape shape, size_t first, size_t last, const Shape& middle) {
  shape.insert(shape.erase(shape.begin() + first, shape.begin() + last), middle.begin(),
               middle.end());
  return shape;
}

OutputTypes infer_gather(const NodeView& node) {
  if (node.is_constant(1) && node.has_data(1)) {
    const int64_t size = node.shape(0)[node.axis()];
    for (const int64_t index : node.data(1).integers()) {
      node.require(-size <= index && index < size, "index {} is outside an axis of size {}", index,
                   size);
    }
  }
  return with_shape(node, spliced(node.shape(0), node.axis(), node.axis() + 1, node.shape(1)));
}

/// By how much the indices are larger than the input, along the worst axis but the indexed one.
int64_t index_excess(const NodeView& node) {
  int64_t excess = 0;
  for (size_t axis = 0; axis < node.shape(0).size(); ++axis) {
    excess = std::max(excess, axis == node.axis() ? 0 : node.shape(1)[axis] - node.shape(0)[axis]);
  }
  return excess;
}

OutputTypes infer_gather_elements(const NodeView& node) {
  node.axis();  // throws if it is out of range
  node.require(node.rank(1) == node.rank(0) && index_excess(node) == 0,
               "indices {} do not fit the input {}", fmt::join(node.shape(1), "x"),
               fmt::join(node.shape(0), "x"));
  return with_shape(node, node.shape(1));
}

OutputTypes infer_gather_nd(const NodeView& node) {
  node.require(node.opset() >= 29 || node.input(1).dtype == DType::int64,
               "input 'indices' cannot be int32 before opset 29");
  const Shape& input = node.shape(0);
  const Shape& indices = node.shape(1);
  const int64_t batch = node.has("batch_dims") ? node.integer("batch_dims") : 0;
  node.require(0 <= batch && batch < node.rank(1) && batch + indices.back() <= node.rank(0) &&
                   std::equal(input.begin(), input.begin() + batch, indices.begin()),
               "indices {} with {} batch axes do not fit the input {}", fmt::join(indices, "x"),
               batch, fmt::join(input, "x"));
  return with_shape(
      node, spliced(input, 0, batch + indices.back(), {indices.begin(), indices.end() - 1}));
}

OutputTypes scattered_type(const NodeView& node) {
  const bool averages = node.has("reduction") && node.text("reduction") == "mean";
  node.require(!averages || node.input(0).dtype != DType::boolean, "takes no mean of bool");
  return like_input(node);
}

OutputTypes infer_scatter_elements(const NodeView& node) {
  require_shape(node, 2, infer_gather_elements(node)[0].shape);
  return scattered_type(node);
}

OutputTypes infer_scatter_nd(const NodeView& node) {
  require_shape(node, 2, infer_gather_nd(node)[0].shape);
  return scattered_type(node);
}

std::vector<Node> upgrade_scatter(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  upgraded.op = into.opset < 11 ? "Scatter" : "ScatterElements";
  return {upgraded};
}

OutputTypes infer_one_hot(const NodeView& node) {
  node.require(node.input(1).elements() == 1, "depth must hold one value");
  require_shape(node, 2, {2});
  const int64_t depth = node.data(1).integer(0);
  node.require(depth > 0, "depth is {}, below 1", depth);
  const size_t axis = node.normalised_axis(node.integer("axis"), node.rank(0) + 1);
  return {{node.input(2).real_dtype(), spliced(node.shape(0), axis, axis, {depth})}};
}

std::vector<AttributeSpec> with_reduction(std::vector<AttributeSpec> others) {
  others.push_back({"reduction", "none", {"none", "add", "mul"}, 16, 17});
  others.push_back({"reduction", "none", {"none", "add", "mul", "max", "min"}, 18, 28});
  others.push_back({"reduction", "none", {"none", "add", "mul", "max", "min", "mean"}, 29});
  return others;
}

const Operand any_indices = typed_parameter("indices", types::indices);

const bool registered = operators().add({
    {"Gather",
     {.family = "gather",
      .versions = {1, 11, 13},
      .operands = {{"input"}, any_indices},
      .attributes = {{"axis", 0}},
      .types = movable_types(),
      .infer = infer_gather,
      .effect = Effect::moves,
      .features = {axis_feature()}}},
    {"GatherElements",
     {.family = "gather_elements",
      .versions = {11, 13},
      .operands = {{"input"}, any_indices},
      .attributes = {{"axis", 0}},
      .types = movable_types(),
      .infer = infer_gather_elements,
      .effect = Effect::moves,
      .features = {axis_feature(),
                   {"indices.excess", "by how much the indices outgrow the input off the axis",
                    index_excess, 0}}}},
    {"GatherND",
     {.family = "gather_nd",
      .versions = {11, 12, 13, 29},
      .operands = {{"input"}, any_indices},
      .attributes = {{.name = "batch_dims", .initial = 0, .since = 12}},
      .types = movable_types(),
      .infer = infer_gather_nd,
      .effect = Effect::moves}},
    {"Scatter",
     {.family = "scatter_elements",
      .versions = {9, 11},
      .operands = {{"input"}, any_indices, {"updates"}},
      .attributes = {{"axis", 0}},
      .types = {{types::classic}},
      .infer = infer_scatter_elements,
      .effect = Effect::moves,
      .features = {axis_feature()},
      .upgrade = upgrade_scatter}},
    // With a reduction these two compute, so they need a scale of their own.
    {"ScatterElements",
     {.family = "scatter_elements",
      .versions = {11, 13, 16, 18, 29},
      .operands = {{"input"}, any_indices, {"updates"}},
      .attributes = with_reduction({{"axis", 0}}),
      .types = movable_types(),
      .infer = infer_scatter_elements,
      .features = {axis_feature()}}},
    {"ScatterND",
     {.family = "scatter_nd",
      .versions = {11, 13, 16, 18, 29},
      .operands = {{"input"}, any_indices, {"updates"}},
      .attributes = with_reduction({}),
      .types = movable_types(),
      .infer = infer_scatter_nd}},
    {"OneHot",
     {.family = "one_hot",
      .versions = {9, 11, 28},
      .operands = {typed_parameter("indices", types::ieee | types::integers),
                   typed_parameter("depth", types::ieee | types::integers),
                   {"values"}},
      .attributes = {{"axis", -1}},
      .types = {{types::classic}, {types::bfloat, 28}},
      .infer = infer_one_hot,
      .effect = Effect::moves}},
});

}  // namespace
}  // namespace opsweep
