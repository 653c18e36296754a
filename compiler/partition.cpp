#include "compiler/partition.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace opsweep {

std::vector<Stretch> partition(Graph& graph, const std::function<bool(const Node&)>& accelerated) {
  // The host has the even turns. A node takes its side's first turn that has all its inputs.
  std::map<std::string, size_t> turn_of_tensor;
  std::vector<size_t> turns;
  for (const Node& node : graph.nodes) {
    size_t turn = 0;
    for (const std::string& name : node.reads()) {
      turn = std::max(turn, turn_of_tensor[name]);
    }
    turn += (turn % 2 == 1) == accelerated(node) ? 0 : 1;
    for (const std::string& name : node.outputs) {
      turn_of_tensor[name] = turn;
    }
    turns.push_back(turn);
  }
  std::vector<size_t> order(turns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t i) { return turns[i]; });

  std::vector<Node> nodes;
  std::vector<Stretch> stretches;
  for (const size_t i : order) {
    if (const bool side = turns[i] % 2 == 1;
        stretches.empty() || stretches.back().accelerated != side) {
      stretches.push_back({side, nodes.size(), nodes.size()});
    }
    nodes.push_back(std::move(graph.nodes[i]));
    ++stretches.back().end;
  }
  graph.nodes = std::move(nodes);
  return stretches;
}

}  // namespace opsweep
