#include <algorithm>
#include <utility>

#include "conformance/cases/graphs/patterns/changes.h"

namespace opsweep::changes {
namespace {

using Numbers = std::vector<int64_t>;

/// The node that gives the value, if its operator has the attribute.
Node* node_with(Graph& graph, const std::string& value, std::string_view attribute) {
  Node* node = node_giving(graph, value);
  return node != nullptr && find_operator(node->op).attribute(attribute, graph.opset) != nullptr
             ? node
             : nullptr;
}

/// The same, if it slides a window over an image.
Node* window_with(Graph& graph, const std::string& value, std::string_view attribute) {
  Node* node = node_with(graph, value, attribute);
  return node != nullptr && node_with(graph, value, "pads") != nullptr &&
                 node_with(graph, value, "strides") != nullptr
             ? node
             : nullptr;
}

size_t spatial_axes(const Graph& graph, const Node& node) {
  return NodeView(graph, node).rank(0) - 2;
}

/// False if the node had that value already.
bool set_list(Node& node, const std::string& attribute, const Numbers& numbers) {
  const auto* old = std::get_if<Numbers>(&node.attributes[attribute]);
  const bool differs = old == nullptr || *old != numbers;
  node.attributes[attribute] = numbers;
  return differs;
}

/// Where the node takes its axes as an input.
std::optional<size_t> axes_input(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    const std::string& name = node.op().operand(i).name;
    if ((name == "axes" || name == "axes_input") && node.has_data(i)) {
      return i;
    }
  }
  return std::nullopt;
}

bool shift_axes(Graph& graph, const std::string& value, int64_t step) {
  Node* node = node_giving(graph, value);
  if (node == nullptr || node->inputs.empty()) {
    return false;
  }
  const NodeView view(graph, *node);
  const int64_t rank = std::max(view.rank(0), std::ssize(view.output().shape));
  if (rank < 2) {
    return false;
  }
  const auto shifted = [&](int64_t axis) { return (axis + step + 2 * rank) % rank; };
  if (view.find("axis") != nullptr) {
    node->attributes["axis"] = shifted(view.integer("axis"));
    return true;
  }
  const std::optional<size_t> input = axes_input(view);
  if (!input && !view.has("axes")) {
    return false;
  }
  Numbers axes = input ? view.data(*input).integers() : view.integers("axes");
  std::ranges::transform(axes, axes.begin(), shifted);
  if (input) {
    node->inputs[*input] = graph.add_constant(value + "_other_axes", Tensor::of_list(axes));
  } else {
    node->attributes["axes"] = axes;
  }
  return true;
}

Numbers* perm_of(Graph& graph, const std::string& value) {
  Node* node = node_giving(graph, value);
  return node != nullptr && node->attributes.contains("perm")
             ? std::get_if<Numbers>(&node->attributes.at("perm"))
             : nullptr;
}

}  // namespace

bool use_next_axis(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  return shift_axes(pattern.graph, value, 1);
}

bool use_previous_axis(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  // Of two axes, the previous one is the next.
  return pattern.graph.value(value).type.shape.size() > 2 && shift_axes(pattern.graph, value, -1);
}

bool swap_last_of_perm(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Numbers* perm = perm_of(pattern.graph, value);
  if (perm == nullptr || perm->size() < 2) {
    return false;
  }
  std::swap(perm->end()[-1], perm->end()[-2]);
  return true;
}

bool invert_perm(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Numbers* perm = perm_of(pattern.graph, value);
  if (perm == nullptr) {
    return false;
  }
  Numbers inverse(perm->size());
  for (int64_t i = 0; i < std::ssize(inverse); ++i) {
    inverse.at((*perm)[i]) = i;
  }
  return std::exchange(*perm, inverse) != inverse;
}

bool add_groups(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Graph& graph = pattern.graph;
  Node* node = node_with(graph, value, "group");
  if (node == nullptr || NodeView(graph, *node).integer("group") != 1) {
    return false;
  }
  Value& weights = graph.value(node->inputs.at(1));
  if (!weights.constant || weights.data || weights.type.shape.at(1) % 2 != 0) {
    return false;
  }
  node->attributes["group"] = 2;
  weights.type.shape[1] /= 2;
  return true;
}

bool pad_unevenly(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Node* node = window_with(pattern.graph, value, "pads");
  if (node == nullptr || node->attributes.contains("auto_pad") ||
      node->attributes.contains("padding")) {
    return false;
  }
  Numbers pads(2 * spatial_axes(pattern.graph, *node));
  pads.front() = pads.back() = 1;
  return set_list(*node, "pads", pads);
}

bool pad_automatically(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Node* node = window_with(pattern.graph, value, "auto_pad");
  if (node == nullptr || node->attributes.contains("auto_pad")) {
    return false;
  }
  node->attributes.erase("pads");
  node->attributes["auto_pad"] = "SAME_UPPER";
  return true;
}

bool add_strides(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Node* node = window_with(pattern.graph, value, "strides");
  return node != nullptr &&
         set_list(*node, "strides", Numbers(spatial_axes(pattern.graph, *node), 2));
}

bool add_dilations(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Node* node = window_with(pattern.graph, value, "dilations");
  return node != nullptr &&
         set_list(*node, "dilations", Numbers(spatial_axes(pattern.graph, *node), 2));
}

bool drop_bias(const Target& /*target*/, PatternGraph& pattern, const std::string& value) {
  Node* node = node_giving(pattern.graph, value);
  if (node == nullptr || node->inputs.empty()) {
    return false;
  }
  // A vendor's layer may have to say so in an attribute, or be unable to do without.
  const Operator& op = find_operator(node->op);
  if (!op.domain.empty() || op.operand(node->inputs.size() - 1).kind != OperandKind::bias) {
    return false;
  }
  node->inputs.pop_back();
  return true;
}

}  // namespace opsweep::changes
