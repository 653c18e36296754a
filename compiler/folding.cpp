#include "compiler/folding.h"

#include <algorithm>
#include <set>

#include "reference_ops/float/kernel.h"

namespace opsweep {
namespace {

/// A larger constant is never a shape, an axis list or a bound.
constexpr int64_t largest_parameter = 1 << 16;

void mark_outputs(Graph& graph, const Node& node, bool constant) {
  for (const std::string& name : node.outputs) {
    if (!name.empty()) {
      graph.value(name).constant = constant;
    }
  }
}

}  // namespace

bool is_folded(const NodeView& node) {
  return std::ranges::all_of(node.node().inputs, [&](const std::string& name) {
    return name.empty() || node.graph().value(name).constant;
  });
}

const Tensor& constant_data(Graph& graph, const std::string& name) {
  if (graph.value(name).data) {
    return graph.value(name).data.value();
  }
  std::set<std::string_view> wanted{name};
  std::vector<const Node*> needed;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::ranges::any_of(node->outputs, [&](auto& output) { return wanted.contains(output); })) {
      needed.push_back(&*node);
      for (const std::string& input : node->inputs) {
        if (!input.empty() && !graph.value(input).data) {
          wanted.insert(input);
        }
      }
    }
  }
  for (auto node = needed.rbegin(); node != needed.rend(); ++node) {
    evaluate_node(graph, **node);
    mark_outputs(graph, **node, true);
  }
  return graph.value(name).data.value();
}

void infer_and_fold(Graph& graph) {
  for (const Node& node : graph.nodes) {
    const NodeView view(graph, node);
    for (size_t i = 0; i < std::min(view.input_count(), view.op().operands.size()); ++i) {
      if (view.has_input(i) && view.op().operand(i).kind == OperandKind::parameter &&
          view.is_constant(i) && view.input(i).elements() <= largest_parameter) {
        constant_data(graph, node.inputs[i]);
      }
    }
    define_outputs(graph, node);
    mark_outputs(graph, node, is_folded(view));
  }
  for (const std::string& name : graph.outputs) {
    graph.value(name);  // throws if nothing defines it
  }
}

}  // namespace opsweep
