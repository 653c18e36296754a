#include "compiler/partition.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/ops/composite.h"

namespace opsweep {
namespace {

const Fault hasty_turn("bpu", "partition_follows_first_input",
                       "The compiler gives a node its turn as soon as its first input is ready.",
                       {.reach = Reach::graph});

}  // namespace

std::vector<Stretch> partition(Graph& graph, const std::function<bool(const Node&)>& accelerated,
                               const ActiveFault& fault) {
  // The host has the even turns. A node takes its side's first turn that has all its inputs.
  std::unordered_map<std::string, size_t> turn_of_tensor;
  std::vector<size_t> turns;
  for (const Node& node : graph.nodes) {
    size_t turn = 0;
    for (const std::string& name : node.reads()) {
      turn = std::max(turn, turn_of_tensor[name]);
    }
    fault.inject(hasty_turn,
                 [&] { turn = node.inputs.empty() ? 0 : turn_of_tensor[node.inputs[0]]; });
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

std::map<std::string, std::string> expand_for_driver(
    Graph& graph, const std::function<bool(const Node&)>& accelerated, const Lowers& lowers) {
  std::set<std::string> names;
  for (const Node& node : graph.nodes) {
    names.insert(node.name);
  }
  std::map<std::string, std::string> wholes;
  std::vector<Node> pending(graph.nodes.rbegin(), graph.nodes.rend());
  std::vector<Node> nodes;
  while (!pending.empty()) {
    Node node = std::move(pending.back());
    pending.pop_back();
    const NodeView view(graph, node);
    const bool is_part = wholes.contains(node.name);
    if (!(is_part || accelerated(node)) || !is_composite(view) || lowers(view)) {
      nodes.push_back(std::move(node));
      continue;
    }
    Graph parts = parts_of(view);
    for (auto part = parts.nodes.rbegin(); part != parts.nodes.rend(); ++part) {
      while (!names.insert(part->name).second) {
        part->name += '\'';
      }
      wholes.emplace(part->name, is_part ? wholes.at(node.name) : node.name);
      pending.push_back(*part);
    }
    graph.values.merge(parts.values);
  }
  graph.nodes = std::move(nodes);
  return wholes;
}

}  // namespace opsweep
