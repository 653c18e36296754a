#include "devices/node_set_up.h"

#include "core/ops/window.h"
#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

/// The node with its own operands alone, and zeros for those that have no data.
Graph graph_of_node(const NodeView& node) {
  Graph graph{.opset = node.opset(), .nodes = {node.node()}};
  for (const std::string& name : node.node().reads()) {
    Value& value = graph.values[name] = node.graph().value(name);
    if (!value.is_evaluated()) {
      value.data.emplace(value.type);
    }
  }
  for (const std::string& name : node.node().outputs) {
    if (!name.empty()) {
      graph.values[name] = {node.graph().value(name).type};
      graph.outputs.push_back(name);
    }
  }
  return graph;
}

/// For a function of one 8-bit code, its result for each, from the lowest up.
std::vector<int64_t> table_of(const NodeView& node, const Arithmetic& arithmetic) {
  if (node.op().family != "unary" || !has_fixed_point_definition(node, arithmetic) ||
      bits_of(node.input(0).dtype) != 8 || !node.output().quantisation) {
    return {};
  }
  Graph graph = graph_of_node(node);
  Value& input = graph.value(node.node().inputs[0]);
  input.type.shape = graph.value(node.node().outputs[0]).type.shape = {256};
  input.data = Tensor(input.type);
  for (int64_t i = 0; i < 256; ++i) {
    input.data->set_integer(i, lowest_of(input.type.dtype) + i);
  }
  evaluate_node_fixed(graph, node.node(), arithmetic);
  return graph.value(node.node().outputs[0]).data.value().integers();
}

struct Flattener {
  using Plain = std::optional<PlainAttribute>;

  Plain operator()(int64_t value) const { return {{.integers = {value}, .is_scalar = true}}; }
  Plain operator()(float value) const { return {{.reals = {value}, .is_scalar = true}}; }
  Plain operator()(const std::string& text) const { return {{.text = text}}; }
  Plain operator()(const std::vector<int64_t>& values) const { return {{.integers = values}}; }
  Plain operator()(const std::vector<float>& values) const { return {{.reals = values}}; }
  Plain operator()(const std::vector<std::string>& texts) const {
    return {{.text = fmt::format("{}", fmt::join(texts, ","))}};
  }
  Plain operator()(const Tensor& /*value*/) const { return {}; }
  Plain operator()(const Subgraph& /*value*/) const { return {}; }
  Plain operator()(const TensorType& /*value*/) const { return {}; }
};

std::optional<Window> window_of_standard(const NodeView& node) {
  const std::string& op = node.node().op;
  if (op == "ConvTranspose") {
    return transposed_window_of(node);
  }
  if (op == "Conv" || op == "MaxPool" || op == "AveragePool" || op == "LpPool") {
    return window_of(node);
  }
  return std::nullopt;
}

}  // namespace

SetUp evaluate_with_set_up(Graph& graph, const Node& node, const Arithmetic& arithmetic) {
  const std::vector<int64_t> table = table_of({graph, node}, arithmetic);
  SetUpLog log;
  evaluate_node_fixed(graph, node, arithmetic);
  SetUp set_up = log.lists();
  if (!table.empty()) {
    set_up["table"] = table;
  }
  return set_up;
}

SetUp set_up_of(const NodeView& node, const Arithmetic& arithmetic) {
  if (!has_fixed_point_definition(node, arithmetic)) {
    return {};
  }
  Graph graph = graph_of_node(node);
  return evaluate_with_set_up(graph, graph.nodes[0], arithmetic);
}

std::map<std::string, PlainAttribute> plain_attributes(const NodeView& node) {
  std::map<std::string, PlainAttribute> attributes;
  for (const AttributeSpec& spec : node.op().attributes) {
    const Attribute* value = node.find(spec.name);
    if (const auto plain = value != nullptr ? std::visit(Flattener(), *value) : std::nullopt) {
      attributes[spec.name] = *plain;
    }
  }
  if (const std::optional<Window> window = window_of_standard(node)) {
    attributes["kernel_shape"] = {along(*window, &WindowAxis::kernel)};
    attributes["strides"] = {along(*window, &WindowAxis::stride)};
    attributes["dilations"] = {along(*window, &WindowAxis::dilation)};
    attributes["pads"] = {along(*window, &WindowAxis::pad_begin)};
    std::ranges::copy(along(*window, &WindowAxis::pad_end),
                      std::back_inserter(attributes["pads"].integers));
    attributes["auto_pad"] = {.text = "NOTSET"};
  }
  return attributes;
}

}  // namespace opsweep
