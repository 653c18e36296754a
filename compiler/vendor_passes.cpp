#include "compiler/vendor_passes.h"

#include <algorithm>
#include <utility>

#include "core/indexed_graph.h"
#include "reference_ops/fixed/kernel.h"

namespace opsweep {
namespace {

bool has_dilation(const NodeView& node) {
  return node.has("dilations") && std::ranges::max(node.integers("dilations")) > 1;
}

}  // namespace

std::set<const Node*> passive_nodes(const Graph& graph, const Accelerated& is_accelerated,
                                    const TensorNames& pinned) {
  const IndexedGraph index(graph);
  const Links& links = index.links();
  std::set<const Node*> adrift;
  std::vector<const Node*> anchored;
  for (const Node& node : graph.nodes) {
    const NodeView view(graph, node);
    if (is_accelerated(&node)) {
      if (view.op().effect == Effect::moves && !is_quantised(view) && !pinned.contains(node.name)) {
        adrift.insert(&node);
      } else {
        anchored.push_back(&node);
      }
    }
  }
  const auto anchor = [&](const Node* neighbour) {
    if (adrift.erase(neighbour) != 0) {
      anchored.push_back(neighbour);
    }
  };
  while (!anchored.empty()) {
    const Node* node = anchored.back();
    anchored.pop_back();
    for (const std::string& name : node->reads()) {
      anchor(links.producer(name));
    }
    for (const std::string& name : node->outputs) {
      std::ranges::for_each(links.readers(name), anchor);
    }
  }
  return adrift;
}

std::map<std::string, std::string> absorbed_transposes(const Graph& graph,
                                                       const Accelerated& is_accelerated) {
  std::map<std::string, std::string> absorbed;
  const IndexedGraph index(graph);
  const Links& links = index.links();
  for (const Node& node : graph.nodes) {
    const NodeView view(graph, node);
    const Node* conv = node.op == "Transpose" ? links.producer(node.inputs[0]) : nullptr;
    if (is_accelerated(conv) && conv->op == "Conv" && is_accelerated(&node) &&
        links.sole_reader(node.inputs[0]) == &node && links.readers(node.outputs[0]).empty() &&
        view.has("perm") && view.integers("perm") == Shape{0, 2, 3, 1}) {
      absorbed[node.name] = conv->name;
    }
  }
  return absorbed;
}

void widen_last_products(FormattedGraph& result, const Target& target,
                         const Accelerated& is_accelerated, const TensorNames& wide) {
  const IndexedGraph index(result.graph);
  const auto converts = [&](const Node* node) {
    return result.conversions.contains(node->name) &&
           !result.graph.value(node->outputs[0]).type.quantisation;
  };
  for (const Node& node : result.graph.nodes) {
    if ((node.op != "Conv" && node.op != "Gemm") || !is_accelerated(&node) ||
        !result.unsettled.contains(node.outputs[0]) || wide.contains(node.outputs[0]) ||
        !std::ranges::all_of(result.graph.consumers(node.outputs[0]), converts)) {
      continue;
    }
    const NodeView view(result.graph, node);
    DType& codes = result.graph.value(node.outputs[0]).type.dtype;
    const DType narrow = std::exchange(codes, DType::int32);
    const Row* row = target.row_for(view);
    const bool allowed =
        row != nullptr ? target.judge(view).documented == Placement::native : !has_dilation(view);
    codes = allowed ? codes : narrow;
  }
}

}  // namespace opsweep
