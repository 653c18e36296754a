#include "core/ops/reshaping.h"

#include <algorithm>
#include <numeric>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

OutputTypes infer_reshape(const NodeView& node) {
  Shape shape = node.data(1).integers();
  const bool zero_copies = !node.has("allowzero") || node.integer("allowzero") == 0;
  int64_t* open = nullptr;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == -1) {
      node.require(open == nullptr, "the shape holds -1 twice");
      open = &shape[axis];
      *open = 1;
    } else if (shape[axis] == 0 && zero_copies) {
      node.require(axis < node.shape(0).size(), "the shape copies axis {}, which is absent", axis);
      shape[axis] = node.shape(0)[axis];
    }
  }
  if (const int64_t known = element_count(shape); open != nullptr && known > 0) {
    *open = node.input(0).elements() / known;
  }
  node.require(element_count(shape) == node.input(0).elements() || !node.input(0).is_exact(),
               "cannot reshape {} to {}", fmt::join(node.shape(0), "x"), fmt::join(shape, "x"));
  return with_shape(node, shape);
}

OutputTypes infer_flatten(const NodeView& node) {
  const size_t axis = node.integer("axis") == node.rank(0) ? node.rank(0) : node.axis();
  const AxisSplit split = split_around(node.shape(0), axis, axis);
  return with_shape(node, {split.outer, split.inner});
}

OutputTypes infer_transpose(const NodeView& node) {
  Shape shape;
  for (const int64_t axis : permutation_of(node)) {
    shape.push_back(node.shape(0)[axis]);
  }
  return with_shape(node, shape);
}

const bool registered = operators().add({
    {"Reshape",
     {.family = "reshape",
      .versions = {5, 13, 14, 19, 21, 23, 24, 25},
      .operands = {{"input"}, {"shape", OperandKind::parameter}},
      .attributes = {{.name = "allowzero", .initial = 0, .since = 14}},
      .types = low_bit_types(movable_types()),
      .infer = infer_reshape,
      .effect = Effect::moves}},
    {"Flatten",
     {.family = "flatten",
      .versions = {1, 9, 11, 13, 21, 23, 24, 25},
      .operands = {{"input"}},
      .attributes = {{"axis", 1}},
      .types = low_bit_types({{types::ieee}, {types::classic, 9}, {types::bfloat, 13}}, 21),
      .infer = infer_flatten,
      .effect = Effect::moves}},
    {"Transpose",
     {.family = "transpose",
      .versions = {1, 13, 21, 23, 24, 25},
      .operands = {{"input"}},
      .attributes = {{"perm"}},
      .types = low_bit_types(movable_types(), 21),
      .infer = infer_transpose,
      .effect = Effect::moves,
      .features = {{"perm", "the permutation, with its default filled in",
                    [](auto& node) { return permutation_of(node); }, 0}}}},
});

}  // namespace

std::vector<int64_t> permutation_of(const NodeView& node) {
  std::vector<int64_t> reversed(node.rank(0));
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  if (!node.has("perm")) {
    return reversed;
  }
  const std::vector<int64_t>& perm = node.integers("perm");
  node.require(std::ranges::is_permutation(perm, reversed),
               "perm [{}] is not a permutation of {} axes", fmt::join(perm, ", "), node.rank(0));
  return perm;
}

}  // namespace opsweep
