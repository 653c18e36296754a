#include "core/ops/normalisation.h"

#include "core/formats/onnx_types.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

bool is_per_element(const NodeView& node) {
  return node.has("spatial") && node.integer("spatial") == 0;
}

OutputTypes infer_batch_norm(const NodeView& node) {
  const Shape& input = node.shape(0);
  node.require(!input.empty(), "the input is a scalar");
  const Shape shape = input.size() == 1      ? Shape{1}
                      : is_per_element(node) ? Shape(input.begin() + 1, input.end())
                                             : Shape{input[1]};
  for (size_t i = 1; i < 5; ++i) {
    require_shape(node, i, shape);
  }
  OutputTypes outputs = like_input(node);
  if (normalises_by_batch(node)) {
    outputs.resize(node.opset() < 14 ? 5 : 3, {node.input(3).real_dtype(), shape});
  }
  return outputs;
}

std::vector<Node> upgrade_batch_norm(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  upgraded.attributes.erase("is_test");
  if (into.opset >= 14 && normalises_by_batch(node)) {
    upgraded.attributes["training_mode"] = 1;
    upgraded.outputs.resize(3);
  }
  if (into.opset < 9) {
    return {upgraded};
  }
  upgraded.attributes.erase("spatial");
  if (!is_per_element(node) || node.rank(0) <= 2) {
    return {upgraded};
  }
  // Every element of a sample becomes a channel.
  const int64_t channels = node.input(1).elements();
  std::vector<Node> nodes;
  for (size_t i = 1; i < 5; ++i) {
    const std::string flat = into.unused_name(upgraded.inputs[i] + "_flat");
    into.values[flat].type = {node.input(i).real_dtype(), {channels}};
    nodes.push_back({flat,
                     "Reshape",
                     {upgraded.inputs[i], into.add_constant("shape", Tensor::of_list({channels}))},
                     {flat}});
    upgraded.inputs[i] = flat;
  }
  for (Node& part : on_reshaped_input(node, into, upgraded, {node.shape(0)[0], channels})) {
    nodes.push_back(std::move(part));
  }
  return nodes;
}

OutputTypes infer_instance_norm(const NodeView& node) {
  node.require(node.rank(0) >= 3, "the input has rank {}, below 3", node.rank(0));
  require_shape(node, 1, {node.shape(0)[1]});
  require_shape(node, 2, {node.shape(0)[1]});
  return like_input(node);
}

OutputTypes infer_group_norm(const NodeView& node) {
  node.require(node.rank(0) >= 2, "the input has rank {}, below 2", node.rank(0));
  const int64_t groups = node.integer("num_groups");
  const int64_t channels = node.shape(0)[1];
  node.require(groups > 0 && channels % groups == 0, "{} groups do not divide {} channels", groups,
               channels);
  require_shape(node, 1, {node.opset() < 21 ? groups : channels});
  require_shape(node, 2, node.shape(1));
  return like_input(node);
}

/// From opset 21 the scale and the bias have a value for each channel, not for each group.
std::vector<Node> upgrade_group_norm(const NodeView& node, Graph& into) {
  std::vector<Node> nodes{node.node()};
  if (node.opset() >= 21 || into.opset < 21) {
    return nodes;
  }
  std::vector<int64_t> groups(node.shape(0)[1]);
  for (int64_t channel = 0; channel < std::ssize(groups); ++channel) {
    groups[channel] = channel / (std::ssize(groups) / node.integer("num_groups"));
  }
  const std::string indices = into.add_constant("groups", Tensor::of_list(groups));
  for (size_t i = 1; i < 3; ++i) {
    const std::string spread = into.unused_name(node.node().inputs[i] + "_by_channel");
    into.values[spread].type = {node.input(i).real_dtype(), {std::ssize(groups)}};
    nodes.insert(nodes.begin(), {spread, "Gather", {node.node().inputs[i], indices}, {spread}});
    nodes.back().inputs[i] = spread;
  }
  return nodes;
}

OutputTypes infer_layer_norm(const NodeView& node) {
  for (size_t i = 1; i < 3; ++i) {
    node.require(!node.has_input(i) || broadcast(node.shape(i), node.shape(0)) == node.shape(0),
                 "input '{}' does not broadcast to {}", node.op().operand(i).name,
                 fmt::join(node.shape(0), "x"));
  }
  Shape reduced(node.shape(0).begin(), node.shape(0).begin() + node.axis());
  reduced.resize(node.rank(0), 1);
  const TensorType statistic{dtype_from_onnx(static_cast<int>(node.integer("stash_type"))),
                             reduced};
  node.require(is_float(statistic.dtype), "stash_type is {}", name_of(statistic.dtype));
  return {like_input(node)[0], statistic, statistic};
}

OutputTypes infer_mean_variance_norm(const NodeView& node) {
  standardised_axes(node);  // throws for an axis out of range
  return like_input(node);
}

OutputTypes infer_lp_norm(const NodeView& node) {
  node.axis();  // throws if it is out of range
  node.require(node.integer("p") == 1 || node.integer("p") == 2, "p is {}, not 1 or 2",
               node.integer("p"));
  return like_input(node);
}

OutputTypes infer_lrn(const NodeView& node) {
  node.require(node.rank(0) >= 2, "the input has rank {}, below 2", node.rank(0));
  node.require(node.integer("size") > 0, "size is {}, below 1", node.integer("size"));
  return like_input(node);
}

const Operand scale = float_parameter("scale", {-2, 2});
const Operand bias = float_parameter("bias", {-2, 2});
const AttributeSpec epsilon{"epsilon", 1e-5F};

const bool registered = operators().add({
    {"BatchNormalization",
     {.family = "batch_norm",
      .versions = {6, 7, 9, 14, 15},
      .operands = {{"input"},
                   scale,
                   bias,
                   float_parameter("mean", {-2, 2}),
                   float_parameter("variance", {0.25, 4})},
      .attributes = {epsilon,
                     {"momentum", 0.9F},
                     {.name = "is_test", .initial = 0, .until = 6},
                     {.name = "spatial", .initial = 1, .until = 8},
                     {.name = "training_mode", .initial = 0, .since = 14}},
      .types = floats_with_bfloat_from(14),
      .infer = infer_batch_norm,
      .features = {{"training", "it takes its statistics from the batch", normalises_by_batch}},
      .upgrade = upgrade_batch_norm}},
    {"InstanceNormalization",
     {.family = "instance_norm",
      .versions = {6, 22},
      .operands = {{"input"}, scale, bias},
      .attributes = {epsilon},
      .types = floats_with_bfloat_from(22),
      .infer = infer_instance_norm}},
    {"GroupNormalization",
     {.family = "group_norm",
      .versions = {18, 21},
      .operands = {{"input"}, scale, bias},
      .attributes = {epsilon, {"num_groups"}, {.name = "stash_type", .initial = 1, .since = 21}},
      .types = floats_with_bfloat_from(18),
      .infer = infer_group_norm,
      .upgrade = upgrade_group_norm}},
    {"LayerNormalization",
     {.family = "layer_norm",
      .versions = {17},
      .operands = {{"input"}, scale, float_parameter("bias", {-2, 2}, Arity::optional)},
      .attributes = {epsilon, {"axis", -1}, {"stash_type", 1}},
      .types = floats_with_bfloat_from(17),
      .infer = infer_layer_norm,
      .features = {axis_feature()}}},
    {"MeanVarianceNormalization",
     {.family = "mean_variance_norm",
      .versions = {9, 13, 29},
      .operands = {{"input"}},
      .attributes = {{"axes", std::vector<int64_t>{0, 2, 3}},
                     {.name = "epsilon", .initial = 1e-9F, .since = 29}},
      .types = floats_with_bfloat_from(13),
      .infer = infer_mean_variance_norm}},
    {"LpNormalization",
     {.family = "lp_norm",
      .versions = {1, 22},
      .operands = {{"input"}},
      .attributes = {{"axis", -1}, {"p", 2}},
      .types = floats_with_bfloat_from(22),
      .infer = infer_lp_norm,
      .features = {axis_feature()}}},
    {"LRN",
     {.family = "lrn",
      .versions = {1, 13},
      .operands = {{"input"}},
      .attributes = {{"alpha", 1e-4F}, {"beta", 0.75F}, {"bias", 1.0F}, {"size"}},
      .types = floats_with_bfloat_from(13),
      .infer = infer_lrn}},
});

}  // namespace

bool normalises_by_batch(const NodeView& node) {
  return node.opset() < 14 ? node.output_count() > 1 : flag_of(node, "training_mode");
}

std::vector<bool> standardised_axes(const NodeView& node) {
  std::vector<bool> chosen(node.rank(0), node.integers("axes").empty());
  for (const size_t axis : distinct_axes(node, node.integers("axes"), node.rank(0))) {
    chosen[axis] = true;
  }
  return chosen;
}

}  // namespace opsweep
