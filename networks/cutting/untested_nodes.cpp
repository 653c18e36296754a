#include "networks/cutting/untested_nodes.h"

#include <algorithm>
#include <set>

#include "compiler/unknown_nodes.h"
#include "core/links.h"
#include "core/ops/unknown_operator.h"

namespace opsweep {
namespace {

/// Why no reference gives the node's results, if none does.
std::optional<std::string> lack_of_reference(const Node& node) {
  if (is_unknown(node.op)) {
    return why_unknown(node);
  }
  const Operator* op = &find_operator(node.op);
  if (op->declared_only) {
    return fmt::format("no reference computes {}", public_name(node.op));
  }
  if (op->random) {
    return fmt::format("{} draws random numbers", node.op);
  }
  for (const Graph* body : node.bodies()) {
    for (const Node& inner : body->nodes) {
      if (auto lack = lack_of_reference(inner)) {
        return lack;
      }
    }
  }
  return std::nullopt;
}

/// Types a copy of the graph, and gives the reason for each node that must go, by its place.
std::map<size_t, std::string> find_uncomputable(Graph& typed) {
  infer_past_unknown_nodes(typed);
  std::map<size_t, std::string> reasons;
  for (size_t place = 0; place < typed.nodes.size(); ++place) {
    if (const std::optional<std::string> lack = lack_of_reference(typed.nodes[place])) {
      reasons[place] = *lack;
    }
  }
  return reasons;
}

void set_aside_dead_nodes(Graph& graph, std::vector<UntestedNode>& untested) {
  std::set<std::string> used(graph.outputs.begin(), graph.outputs.end());
  std::vector<Node> live;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const std::vector<std::string> reads = node->reads();
    if (std::ranges::any_of(node->outputs, [&](auto& name) { return used.contains(name); })) {
      used.insert(reads.begin(), reads.end());
      live.push_back(std::move(*node));
    } else if (!reads.empty()) {
      untested.push_back({node->name, public_name(node->op), "no output depends on it"});
    }
  }
  graph.nodes.assign(std::move_iterator(live.rbegin()), std::move_iterator(live.rend()));
}

}  // namespace

SetAside set_aside_uncomputable(Graph& graph) {
  SetAside aside;
  set_aside_dead_nodes(graph, aside.nodes);
  Graph typed = graph;
  const std::map<size_t, std::string> reasons = find_uncomputable(typed);
  std::vector<Node> gone;
  for (auto entry = reasons.rbegin(); entry != reasons.rend(); ++entry) {
    const Node& node = gone.emplace_back(std::move(graph.nodes[entry->first]));
    aside.nodes.insert(aside.nodes.begin(), {node.name, public_name(node.op), entry->second});
    graph.nodes.erase(graph.nodes.begin() + static_cast<ptrdiff_t>(entry->first));
  }
  const Links links(graph);
  for (const Node& node : gone) {
    for (const std::string& name : node.reads()) {
      if (links.producer(name) != nullptr && !typed.value(name).constant &&
          !graph.is_output(name)) {
        graph.outputs.push_back(name);
      }
    }
    for (const std::string& name : node.outputs) {
      std::erase(graph.outputs, name);
      graph.values.erase(name);
      if (!links.readers(name).empty()) {
        graph.values[name].type = typed.value(name).type;
        graph.values[name].type.sizes = Sizes::exact;
        graph.inputs.push_back(name);
        aside.stand_ins.push_back(name);
      }
    }
  }
  return aside;
}

}  // namespace opsweep
