#include "core/ops/binary.h"

#include <algorithm>
#include <bit>

namespace opsweep {
namespace {

/// For each axis where the output is not 1, a bit for each input that is broadcast along it.
std::vector<uint64_t> broadcast_pattern(const NodeView& node) {
  const Shape& output = node.output().shape;
  std::vector<uint64_t> pattern(output.size());
  for (size_t i = 0; i < node.input_count(); ++i) {
    const Shape input = padded_to_rank(aligned_shape(node, i), output.size());
    for (size_t axis = 0; axis < output.size(); ++axis) {
      pattern[axis] |= input[axis] == 1 ? uint64_t{1} << (i % 64) : 0;
    }
  }
  std::vector<uint64_t> kept;
  for (size_t axis = 0; axis < output.size(); ++axis) {
    if (output[axis] != 1) {
      kept.push_back(pattern[axis]);
    }
  }
  return kept;
}

FeatureValue merged_rank(const NodeView& node) {
  std::vector<uint64_t> pattern = broadcast_pattern(node);
  return std::unique(pattern.begin(), pattern.end()) - pattern.begin();
}

FeatureValue broadcast_inputs(const NodeView& node) {
  uint64_t inputs = 0;
  for (const uint64_t axis : broadcast_pattern(node)) {
    inputs |= axis;
  }
  return std::popcount(inputs);
}

FeatureValue broadcast_rank(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.shape(i) != node.output().shape && node.input(i).elements() != 1) {
      return node.output().shape.size();
    }
  }
  return 0;
}

std::vector<Node> upgrade_binary(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  upgraded.attributes.erase("axis");
  upgraded.attributes.erase("broadcast");
  const Shape aligned = aligned_shape(node, 1);
  if (aligned == node.shape(1)) {
    return {upgraded};
  }
  const std::string reshaped = into.unused_name(upgraded.inputs[1] + "_aligned");
  into.values[reshaped].type = {node.input(1).real_dtype(), aligned};
  const std::string shape = into.add_constant("shape", Tensor::of_list(aligned));
  Node reshape{reshaped, "Reshape", {upgraded.inputs[1], shape}, {reshaped}};
  upgraded.inputs[1] = reshaped;
  return {reshape, upgraded};
}

Operator arithmetic_operator() {
  return binary_operator(
      {6, 7, 13, 14},
      {{types::ieee | types::wide_integers}, {types::bfloat, 13}, {types::narrow_integers, 14}});
}

const bool declared = operators().add({
    {"Add", arithmetic_operator()},
    {"Mul", arithmetic_operator()},
});

}  // namespace

Shape aligned_shape(const NodeView& node, size_t input) {
  Shape shape = node.shape(input);
  if (input == 1 && node.opset() < 7 && node.has("axis") && node.input(1).elements() != 1) {
    const int64_t rank = node.rank(0) - static_cast<int64_t>(node.axis());
    node.require(node.rank(1) <= rank, "the second input does not fit at axis {}", node.axis());
    shape.resize(rank, 1);
  }
  return shape;
}

Shape broadcast_shape(const NodeView& node) {
  Shape shape;
  for (size_t i = 0; i < node.input_count(); ++i) {
    std::optional<Shape> wider = broadcast(shape, aligned_shape(node, i));
    if (!wider) {
      node.require(false, "{} and {} do not broadcast", to_string(shape), to_string(node.shape(i)));
    }
    shape = std::move(wider.value());
  }
  return shape;
}

Operator binary_operator(std::vector<int> versions, std::vector<TypesSince> types) {
  return {
      .family = "binary",
      .versions = std::move(versions),
      .operands = {{"a"}, {"b"}},
      .attributes = {{.name = "axis", .until = 6}, {.name = "broadcast", .initial = 0, .until = 6}},
      .types = std::move(types),
      .infer = [](auto& node) { return with_shape(node, broadcast_shape(node)); },
      .features = {{"broadcast.merged_rank",
                    "the rank once axes of size 1 are dropped and like neighbours are merged",
                    merged_rank, 0},
                   {"broadcast.inputs", "how many inputs are broadcast", broadcast_inputs, 0},
                   {"broadcast.rank",
                    "the output's rank, or 0 if each input has its shape or one element",
                    broadcast_rank, 0}},
      .upgrade = upgrade_binary};
}

}  // namespace opsweep
