#include <algorithm>
#include <numeric>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

OutputTypes infer_concat(const NodeView& node) {
  const size_t axis = node.axis();
  Shape shape = node.shape(0);
  for (size_t i = 1; i < node.input_count(); ++i) {
    Shape part = node.shape(i);
    node.require(part.size() == shape.size(), "the inputs differ in rank");
    shape[axis] += part[axis];
    part[axis] = shape[axis];
    node.require(part == shape, "inputs {} and {} differ outside axis {}",
                 fmt::join(node.shape(0), "x"), fmt::join(node.shape(i), "x"), axis);
  }
  return with_shape(node, shape);
}

std::vector<int64_t> split_lengths(const NodeView& node) {
  const int64_t total = node.shape(0)[node.axis()];
  const auto parts = static_cast<int64_t>(node.output_count());
  std::vector<int64_t> lengths(parts, ceil_div(total, parts));
  if (auto given = node.list("split", 1)) {
    lengths = std::move(*given);
  } else if (node.opset() >= 18) {
    lengths.back() = total - (parts - 1) * lengths[0];
  }
  node.require(std::ssize(lengths) == parts &&
                   std::ranges::all_of(lengths, [&](int64_t n) { return 0 <= n && n <= total; }) &&
                   std::reduce(lengths.begin(), lengths.end()) == total,
               "cannot split {} into {} parts of [{}]", total, parts, fmt::join(lengths, ", "));
  return lengths;
}

OutputTypes infer_split(const NodeView& node) {
  node.require(!node.has_input(1) || node.opset() == 1 || node.opset() >= 13,
               "has no input 'split' from opset 2 to 12");
  OutputTypes outputs;
  for (const int64_t length : split_lengths(node)) {
    outputs.push_back(like_input(node)[0]);
    outputs.back().shape[node.axis()] = length;
  }
  return outputs;
}

FeatureValue parts_divide_input(const NodeView& node) {
  const int64_t total = node.shape(0)[node.axis()];
  return std::ranges::all_of(split_lengths(node),
                             [&](int64_t length) { return length > 0 && total % length == 0; });
}

std::vector<Node> upgrade_split(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  if (node.opset() < 18 && into.opset >= 13) {
    upgraded.attributes.erase("split");
    upgraded.inputs.resize(1);
    upgraded.inputs.push_back(into.add_constant("split", Tensor::of_list(split_lengths(node))));
  }
  return {upgraded};
}

const bool registered = operators().add({
    {"Concat",
     {.family = "concat",
      .versions = {4, 11, 13},
      .operands = {{"input", OperandKind::data, Arity::variadic}},
      .attributes = {{"axis"}},
      .types = movable_types(),
      .infer = infer_concat,
      .effect = Effect::moves,
      .features = {axis_feature()}}},
    {"Split",
     {.family = "split",
      .versions = {2, 11, 13, 18},
      .operands = {{"input"}, {"split", OperandKind::parameter, Arity::optional}},
      .attributes = {{"axis", 0},
                     {.name = "split", .until = 12},
                     {.name = "num_outputs", .since = 18}},
      .types = movable_types(),
      .infer = infer_split,
      .effect = Effect::moves,
      .features = {axis_feature(),
                   {"length", "the input's size along the axis",
                    [](auto& node) { return node.shape(0)[node.axis()]; }, 1},
                   {"parts_divide", "that size is a multiple of every part's", parts_divide_input}},
      .upgrade = upgrade_split}},
});

}  // namespace
}  // namespace opsweep
