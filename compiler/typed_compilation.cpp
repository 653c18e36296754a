#include "compiler/typed_compilation.h"

#include <algorithm>

#include "compiler/folding.h"
#include "core/values.h"

namespace opsweep {

std::set<std::string> nodes_known_early(const Graph& graph) {
  std::set<std::string> nodes;
  std::set<std::string> results;
  const auto is_known = [&](const std::string& name) {
    return graph.value(name).constant || results.contains(name);
  };
  for (const Node& node : graph.nodes) {
    if (is_repeatable(node) && has_only_exact_tensors(graph, node) &&
        (find_operator(node.op).reads_only_shapes || std::ranges::all_of(node.reads(), is_known))) {
      nodes.insert(node.name);
      results.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  return nodes;
}

Removals fold_known_nodes(Graph& graph) {
  const std::set<std::string> known = nodes_known_early(graph);
  Removals removals;
  for (const Node& node : graph.nodes) {
    if (known.contains(node.name)) {
      run_on_host(graph, node);
      removals[node.name] = "known before execution";
    }
  }
  erase_nodes(graph, removals);
  return removals;
}

TypedCompilation compile_typed(Graph graph, std::set<std::string> accelerated, const Lowers& lowers,
                               const ActiveFault& fault) {
  const auto is_accelerated = [&](const Node& node) { return accelerated.contains(node.name); };
  Removals removed = remove_no_ops(graph);
  removed.merge(fold_into_weights(graph, is_accelerated, fault));
  for (const auto& [part, whole] : expand_for_driver(graph, is_accelerated, lowers)) {
    accelerated.insert(part);
  }
  std::vector<Stretch> stretches = partition(graph, is_accelerated, fault);
  return {std::move(graph), std::move(stretches), std::move(removed)};
}

}  // namespace opsweep
