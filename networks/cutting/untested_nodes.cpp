#include "networks/cutting/untested_nodes.h"

#include <algorithm>
#include <set>

#include "compiler/folding.h"
#include "core/links.h"
#include "core/ops/own_operator.h"

namespace opsweep {
namespace {

/// Why no reference gives the node's results, if none does.
std::optional<std::string> lack_of_reference(const Node& node) {
  const Operator* op = known_operator(node.op);
  if (op == nullptr) {
    return fmt::format("opsweep does not know the operator {}", node.op);
  }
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

/// A result whose type the file does not declare is taken to be like the node's first input.
void guess_result_types(const Node& node, Graph& graph) {
  const std::vector<std::string> reads = node.reads();
  const TensorType usual = reads.empty() ? TensorType() : graph.value(reads[0]).type;
  for (const std::string& name : node.outputs) {
    if (!name.empty()) {
      graph.values.try_emplace(name, Value{usual}).first->second.type.sizes = Sizes::exact;
    }
  }
}

/// Types a copy of the graph, and gives the reason for each node that must go, by its place.
std::map<size_t, std::string> find_uncomputable(Graph& typed) {
  std::map<size_t, std::string> reasons;
  std::set<std::string> after_a_guess;
  const auto follows_a_guess = [&](const Node& node) {
    return std::ranges::any_of(node.reads(),
                               [&](auto& name) { return after_a_guess.contains(name); });
  };
  for (size_t place = 0; place < typed.nodes.size(); ++place) {
    const Node& node = typed.nodes[place];
    if (const std::optional<std::string> lack = lack_of_reference(node)) {
      reasons[place] = *lack;
    }
    if (reasons.contains(place) || follows_a_guess(node)) {
      after_a_guess.insert(node.outputs.begin(), node.outputs.end());
    }
  }
  if (reasons.empty()) {
    return reasons;
  }
  infer_around_failures(typed, [&](const Node& node, const InputError& error) {
    const size_t place = &node - typed.nodes.data();
    if (!reasons.contains(place) && !follows_a_guess(node)) {
      throw error;
    }
    reasons.try_emplace(place, fmt::format("it does not fit the shape that was guessed after an "
                                           "untested node: {}",
                                           error.what()));
    guess_result_types(node, typed);
  });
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
        graph.inputs.push_back(name);
        aside.stand_ins.push_back(name);
      }
    }
  }
  return aside;
}

}  // namespace opsweep
