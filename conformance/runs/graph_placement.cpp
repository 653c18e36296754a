#include "conformance/runs/graph_placement.h"

#include <algorithm>

#include "compiler/typed_compilation.h"
#include "compiler/vendor_passes.h"
#include "conformance/cases/cutting/cut.h"
#include "conformance/cases/native_evaluation.h"
#include "core/links.h"

namespace opsweep {
namespace {

Placement worse_of(Placement a, Placement b) { return standing(b) > standing(a) ? b : a; }

Placement worst_documented(const Case& test) {
  Placement worst = Placement::native;
  for (const auto& [name, node] : test.nodes) {
    worst = worse_of(worst, node.documented);
  }
  return worst;
}

std::optional<Placement> reported_for(const Outcome& outcome, const Node& node) {
  const auto found = outcome.node_placements.find(node.name);
  return found == outcome.node_placements.end() ? std::nullopt : std::optional(found->second);
}

/// The input that the node scales or shifts by constants, if that is all that it does.
std::optional<std::string> input_of_affine(const NodeView& node) {
  const std::string& op = node.node().op;
  if (op == "BatchNormalization") {
    return node.node().inputs[0];
  }
  const bool is_arithmetic = op == "Add" || op == "Sub" || op == "Mul" || op == "Div";
  if (!is_arithmetic || node.is_constant(0) == node.is_constant(1)) {
    return std::nullopt;
  }
  return node.node().inputs[node.is_constant(0) ? 1 : 0];
}

/// The nodes that need not run at all: those known before execution, those that change nothing, and
/// those whose results nothing uses.
std::set<std::string> removable_nodes(const Graph& graph) {
  std::set<std::string> removable = nodes_known_early(graph);
  Graph without = graph;
  for (const auto& [name, fate] : remove_no_ops(without)) {
    removable.insert(name);
  }
  std::set<std::string> used(graph.outputs.begin(), graph.outputs.end());
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::ranges::any_of(node->outputs,
                            [&](const std::string& name) { return used.contains(name); })) {
      std::ranges::copy(node->reads(), std::inserter(used, used.end()));
    } else {
      removable.insert(node->name);
    }
    // Between floats and codes, a device converts wherever it likes.
    if (is_conversion({graph, *node})) {
      removable.insert(node->name);
    }
  }
  return removable;
}

/// The placements that a compiler may give a node, from the best to the worst.
struct Latitude {
  Placement best;
  Placement worst;

  void admit(Placement placement) {
    best = standing(placement) < standing(best) ? placement : best;
    worst = worse_of(worst, placement);
  }
  bool has(Placement placed) const {
    return standing(best) <= standing(placed) && standing(placed) <= standing(worst);
  }
};

std::map<std::string, Latitude> latitudes_of(const Target& target, const Case& test) {
  const Graph& graph = test.graph;
  const Links links(graph);
  const std::set<std::string> removable = removable_nodes(graph);
  const auto is_native = [&](const Node* node) {
    return node != nullptr && test.nodes.at(node->name).documented == Placement::native;
  };
  const std::set<const Node*> passive = target.passes.contains(Pass::passive_movement)
                                            ? passive_nodes(graph, is_native, {})
                                            : std::set<const Node*>();
  std::map<std::string, Latitude> latitudes;
  for (const Node& node : graph.nodes) {
    const NodeView view(graph, node);
    const Placement documented = test.nodes.at(node.name).documented;
    Latitude latitude{documented, documented};
    if (removable.contains(node.name)) {
      latitude.admit(Placement::native);
    }
    if (removable.contains(node.name) || passive.contains(&node) ||
        sizes_of_inputs(view) != Sizes::exact) {
      latitude.admit(Placement::fallback);
    }
    // It may be fused into the node before it, and then runs where that does.
    const std::optional<std::string> input =
        is_clamp(node) ? node.inputs[0] : input_of_affine(view);
    if (const Node* before = input ? links.producer(*input) : nullptr;
        before != nullptr && links.sole_reader(*input) == &node &&
        !removable.contains(before->name)) {
      latitude.admit(latitudes.at(before->name).best);
      latitude.admit(std::min(latitudes.at(before->name).worst, Placement::fallback));
    }
    latitudes.emplace(node.name, latitude);
  }
  return latitudes;
}

bool is_worse(const MisplacedNode& node) {
  return standing(node.placed) > standing(node.documented);
}

/// The float product that a compiler may fold the node into, if there is one.
const Node* product_behind(const NodeView& node, const Links& links) {
  std::optional<std::string> input = input_of_affine(node);
  const Node* before = input ? links.producer(*input) : nullptr;
  while (before != nullptr &&
         (before->op == "Identity" || before->op == "Dropout" || before->op == "Reshape")) {
    before = links.producer(before->inputs[0]);
  }
  if (before == nullptr) {
    return nullptr;
  }
  const NodeView product(node.graph(), *before);
  return product.op().weight_axis && has_only_plain_values(product) ? before : nullptr;
}

}  // namespace

std::string GraphPlacement::describe() const {
  constexpr size_t most_named = 3;
  std::vector<std::string> phrases;
  for (const MisplacedNode& node :
       std::span(misplaced).first(std::min(misplaced.size(), most_named))) {
    phrases.push_back(fmt::format("node '{}' ({}) is documented as {}, and was placed as {}",
                                  node.name, node.op, documented_name(node.documented),
                                  placed_name(node.placed)));
  }
  if (misplaced.size() > most_named) {
    phrases.push_back(fmt::format("{} more are misplaced", misplaced.size() - most_named));
  }
  return fmt::format("{}", fmt::join(phrases, "; "));
}

GraphPlacement judge_graph_placement(const Target& target, const Case& test,
                                     const Outcome& outcome) {
  GraphPlacement found{outcome.placed, worst_documented(test)};
  if (outcome.placed == Placement::refused && found.expected == Placement::refused) {
    return found;
  }
  const std::map<std::string, Latitude> latitudes = latitudes_of(target, test);
  // Of the graph's worst node. A device that gives only that gets no latitude for the worse.
  Latitude whole{Placement::native, found.expected};
  for (const Node& node : test.graph.nodes) {
    const Latitude& latitude = latitudes.at(node.name);
    const std::optional<Placement> placed = reported_for(outcome, node);
    if (!placed) {
      // Its placement is no part of one that is worked out from the others'.
      whole.best = worse_of(whole.best, outcome.placed ? latitude.best : Placement::native);
      continue;
    }
    found.placed = worse_of(found.placed.value_or(Placement::native), *placed);
    if (placed == Placement::folded || latitude.has(*placed)) {
      whole.worst = worse_of(whole.worst, *placed);
    } else {
      found.misplaced.push_back(
          {node.name, public_name(node.op), test.nodes.at(node.name).documented, *placed});
    }
  }
  const auto is_folded = [&](const Node& node) {
    return reported_for(outcome, node) == Placement::folded;
  };
  if (found.placed == Placement::native && std::ranges::all_of(test.graph.nodes, is_folded)) {
    found.placed = Placement::folded;
  }
  std::ranges::stable_partition(found.misplaced, is_worse);
  if (!found.misplaced.empty()) {
    // No placement is better than the one, and none that ran is as bad as the other.
    found.expected = is_worse(found.misplaced.front()) ? Placement::native : Placement::refused;
  } else if (found.placed && found.placed != Placement::refused && whole.has(*found.placed)) {
    found.expected = *found.placed;
  }
  return found;
}

Computations computations_of(const Case& test, const Outcome& outcome) {
  const Graph& graph = test.graph;
  const std::set<std::string> known = nodes_known_early(graph);
  const Placement worst = worst_documented(test);
  // If the whole ran worse than documented, any node may be the cause.
  const bool is_as_documented = standing(outcome.placed.value_or(worst)) <= standing(worst);
  const Computed on_host = outcome.host_is_reference ? Computed::by_reference : Computed::freely;
  const Links links(graph);
  Computations computations;
  for (const Node& node : graph.nodes) {
    const std::optional<Placement> reported = reported_for(outcome, node);
    const bool is_native = reported ? reported == Placement::native
                                    : is_as_documented && !known.contains(node.name) &&
                                          test.nodes.at(node.name).documented == Placement::native;
    computations[node.name] = is_native ? Computed::natively : on_host;
    // No arithmetic says how a compiler rounds the weights that it folds a factor into.
    if (const Node* product = product_behind({graph, node}, links);
        product != nullptr && reported.value_or(Placement::folded) == Placement::folded) {
      computations[product->name] = Computed::freely;
    }
  }
  return computations;
}

}  // namespace opsweep
