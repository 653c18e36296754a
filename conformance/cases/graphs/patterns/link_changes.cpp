#include <algorithm>
#include <array>

#include "conformance/cases/graphs/patterns/changes.h"
#include "core/links.h"

namespace opsweep::changes {
namespace {

bool is_intermediate(const Graph& graph, const std::string& value) {
  return graph.producer(value) != nullptr && !graph.is_output(value);
}

/// A Caffe layer's weights lie in its model's file, and no tensor can take their place.
bool is_a_blob(const Graph& graph, const std::string& value) {
  return std::ranges::any_of(graph.consumers(value), [](const Node* reader) {
    return find_operator(reader->op).domain == domains::caffe;
  });
}

bool holds_reals(const Graph& graph, const std::string& value) {
  return graph.value(value).type.dtype == DType::float32;
}

/// Adds a node whose one result is an output.
void add_last_node(Graph& graph, Node node, const std::string& stem) {
  node.outputs = {graph.unused_name(stem)};
  node.name = node.outputs[0];
  graph.outputs.push_back(node.outputs[0]);
  graph.nodes.push_back(std::move(node));
}

std::string add_input_like(PatternGraph& pattern, const std::string& value) {
  Graph& graph = pattern.graph;
  const std::string name = graph.unused_name("other_" + value);
  graph.values[name] = {graph.value(value).type};
  if (pattern.ranges.contains(value)) {
    pattern.ranges[name] = pattern.ranges.at(value);
  }
  return graph.inputs.emplace_back(name);
}

/// Whether the shape of a result depends on the constant's values, as on a Resize's scales.
bool decides_a_shape(Graph graph, const std::string& constant) {
  graph.value(constant).data.reset();
  try {
    retype(graph);
    return false;
  } catch (const InputError&) {
    return true;
  }
}

}  // namespace

Node* node_giving(Graph& graph, const std::string& value) {
  const auto node =
      std::ranges::find(graph.nodes, value, [](auto& each) { return each.outputs[0]; });
  return node == graph.nodes.end() ? nullptr : &*node;
}

bool add_second_reader(const Target& target, PatternGraph& pattern, const std::string& value) {
  // A sum with itself runs on nearly every backend, and hides no sign and rounds nothing.
  constexpr std::array sums{"Add", "nnapi.ADD", "caffe.Eltwise"};
  const auto* sum = std::ranges::find_if(
      sums, [&](const char* op) { return std::ranges::count(target.rows, op, &Row::op) > 0; });
  Graph& graph = pattern.graph;
  if (sum == sums.end() || !is_intermediate(graph, value) || !holds_reals(graph, value)) {
    return false;
  }
  add_last_node(graph, {.op = *sum, .inputs = {value, value}}, "twice_" + value);
  return true;
}

bool make_output(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  if (!is_intermediate(pattern.graph, value)) {
    return false;
  }
  pattern.graph.outputs.push_back(value);
  return true;
}

bool feed_constant(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Graph& graph = pattern.graph;
  if (!graph.value(value).constant || graph.value(value).type.dtype == DType::int64 ||
      graph.value(value).type.elements() == 0 || decides_a_shape(graph, value) ||
      is_a_blob(graph, value)) {
    return false;
  }
  graph.value(value).constant = false;
  graph.inputs.push_back(value);
  return true;
}

bool fix_input(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Graph& graph = pattern.graph;
  if (graph.inputs.size() < 2 || std::erase(graph.inputs, value) == 0) {
    return false;
  }
  graph.value(value).constant = true;
  return true;
}

bool read_elsewhere(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Graph& graph = pattern.graph;
  const Links links(graph);
  if (links.readers(value).size() < 2 || graph.value(value).constant ||
      !holds_reals(graph, value)) {
    return false;
  }
  Node& last = *node_giving(graph, links.readers(value).back()->outputs[0]);
  *std::find(last.inputs.rbegin(), last.inputs.rend(), value) = add_input_like(pattern, value);
  return true;
}

bool share_constant(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Graph& graph = pattern.graph;
  if (!graph.value(value).constant || graph.value(value).data) {
    return false;
  }
  Node twin = *graph.consumers(value).front();
  const auto map = std::ranges::find_if(twin.inputs, [&](const std::string& name) {
    return !name.empty() && !graph.value(name).constant && holds_reals(graph, name);
  });
  if (map == twin.inputs.end() || twin.outputs.size() > 1) {
    return false;
  }
  *map = add_input_like(pattern, *map);
  add_last_node(graph, twin, "twin_" + twin.outputs[0]);
  return true;
}

bool swap_operands(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Node* node = node_giving(pattern.graph, value);
  if (node == nullptr || node->inputs.size() < 2) {
    return false;
  }
  // The last two, so that Where exchanges its branches.
  const size_t last = node->inputs.size() - 1;
  const Operator& op = find_operator(node->op);
  if (op.operand(last).kind != OperandKind::data ||
      op.operand(last - 1).kind != OperandKind::data ||
      node->inputs[last] == node->inputs[last - 1]) {
    return false;
  }
  std::swap(node->inputs[last], node->inputs[last - 1]);
  return true;
}

}  // namespace opsweep::changes
