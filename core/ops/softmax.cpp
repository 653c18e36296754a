#include "core/ops/softmax.h"

#include "core/ops/operands.h"

namespace opsweep {
namespace {

OutputTypes infer_softmax(const NodeView& node) {
  node.axis();  // throws if it is out of range
  return like_input(node);
}

std::vector<Node> upgrade_softmax(const NodeView& node, Graph& into) {
  Node softmax = node.node();
  if (node.opset() >= 13 || into.opset < 13) {
    return {softmax};
  }
  softmax.attributes["axis"] = -1;
  if (static_cast<int64_t>(node.axis()) == node.rank(0) - 1) {
    return {softmax};
  }
  const AxisSplit split = softmax_split(node);
  return on_reshaped_input(node, into, softmax, {split.outer, split.length});
}

Operator softmax_operator() {
  return {.family = "softmax",
          .versions = {1, 11, 13},
          .operands = {{"input"}},
          .attributes = {{.name = "axis", .initial = 1, .until = 12},
                         {.name = "axis", .initial = -1, .since = 13}},
          .types = {{types::ieee}, {types::bfloat, 13}},
          .infer = infer_softmax,
          .features = {axis_feature()},
          .upgrade = upgrade_softmax};
}

const bool registered = operators().add({
    {"Softmax", softmax_operator()},
    {"LogSoftmax", softmax_operator()},
    {"Hardmax", softmax_operator()},
});

}  // namespace

std::pair<size_t, size_t> softmax_axes(const NodeView& node) {
  return {node.axis(), node.opset() < 13 ? node.shape(0).size() : node.axis() + 1};
}

AxisSplit softmax_split(const NodeView& node) {
  const auto [first, last] = softmax_axes(node);
  return split_around(node.shape(0), first, last);
}

}  // namespace opsweep
