#include <numeric>

#include "core/ops/extra/extra.h"

namespace opsweep {
namespace {

Operator moving(Operator op) {
  op.types = {{types::classic}};
  op.effect = Effect::moves;
  return op;
}

/// Channels that do not fill a group stay at the end. No list allows them, and they exist so that a
/// refusal can be tested.
Names expand_channel_shuffle(const NodeView& node, Parts& parts) {
  const Shape& shape = node.shape(0);
  const int64_t groups = node.integer("group");
  node.require(node.rank(0) >= 2 && 0 < groups && groups <= shape[1],
               "needs a channel axis with at least one channel for each group");
  const int64_t each = shape[1] / groups;
  if (shape[1] % groups == 0) {
    const Shape split{shape[0], groups, each, element_count(shape, 2, shape.size())};
    return {
        parts.reshape(parts.transpose(parts.reshape(parts.input(0), split), {0, 2, 1, 3}), shape)};
  }
  Integers order(shape[1]);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t channel = 0; channel < groups * each; ++channel) {
    order[channel] = channel % groups * each + channel / groups;
  }
  return {parts.add("Gather", {parts.input(0), parts.list(order)}, {{"axis", 1}})};
}

Names expand_pack(const NodeView& node, Parts& parts) {
  const auto axis =
      static_cast<int64_t>(node.normalised_axis(node.integer("axis"), node.rank(0) + 1));
  Names layers;
  for (size_t i = 0; i < node.input_count(); ++i) {
    Shape shape = node.shape(i);
    node.require(shape == node.shape(0), "its inputs differ in shape");
    shape.insert(shape.begin() + axis, 1);
    layers.push_back(parts.reshape(parts.input(i), shape));
  }
  return {parts.add("Concat", layers, {{"axis", axis}})};
}

Names expand_unpack(const NodeView& node, Parts& parts) {
  Shape shape = node.shape(0);
  const int64_t count = shape[node.axis()];
  node.require(count == std::ssize(node.node().outputs), "needs {} outputs", count);
  shape.erase(shape.begin() + static_cast<int64_t>(node.axis()));
  Names layers;
  for (int64_t i = 0; i < count; ++i) {
    layers.push_back(parts.reshape(add_slice(parts, parts.input(0), node.axis(), i, i + 1), shape));
  }
  return layers;
}

const bool registered =
    define_extra("ChannelShuffle", moving({.attributes = {{"group"}}}), expand_channel_shuffle) &&
    define_extra("Pack",
                 moving({.operands = {{"input", OperandKind::data, Arity::variadic}},
                         .attributes = {{"axis", 0}}}),
                 expand_pack) &&
    define_extra("Output", moving({.family = "unary"}),
                 [](auto&, Parts& parts) -> Names { return {parts.input(0)}; }) &&
    define_extra("Unpack", moving({.attributes = {{"axis", 0}}}), expand_unpack) &&
    define_extra("Embedding",
                 moving({.operands = {{"table"}, {"indices", OperandKind::parameter}}}),
                 [](auto&, Parts& parts) -> Names {
                   return {parts.add("Gather", {parts.input(0), parts.input(1)})};
                 });

}  // namespace
}  // namespace opsweep
