#include "devices/hosted_model.h"

#include <algorithm>

#include "compiler/typed_compilation.h"
#include "conformance/cases/cutting/cut.h"
#include "conformance/cases/novelties.h"
#include "core/ops/composite.h"
#include "core/values.h"
#include "devices/loaded_graph.h"

namespace opsweep {
namespace {

/// Whether lowering the node may build a value into the program that the next inference changes.
bool builds_in_data(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (!node.has_input(i) || node.is_constant(i)) {
      continue;
    }
    const OperandKind kind = node.op().operand(i).kind;
    if (kind == OperandKind::parameter || (kind != OperandKind::data && is_composite(node))) {
      return true;
    }
  }
  return false;
}

/// With the nodes in the order that they have.
std::vector<Stretch> stretches_in_order(const Graph& graph, const std::set<std::string>& on_host) {
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const bool accelerated = !on_host.contains(graph.nodes[i].name);
    if (stretches.empty() || stretches.back().accelerated != accelerated) {
      stretches.push_back({accelerated, i, i});
    }
    ++stretches.back().end;
  }
  return stretches;
}

}  // namespace

Settings HostedModel::settings_of(const std::string& model, const DeviceChoice& choice) const {
  Settings settings = choice.settings;
  if (const auto own = target_.model_settings.find(model); own != target_.model_settings.end()) {
    settings.insert(own->second.begin(), own->second.end());
  }
  return settings;
}

Outcome HostedModel::place_node(const NodeView& node, const Options& options) {
  const std::optional<std::string> reason = leaves(node, options);
  if (!reason) {
    return {.placed = Placement::native};
  }
  const Row* row = target_.row_for(node);
  const Facts facts = row != nullptr ? row->facts(node, options) : Facts();
  if (row != nullptr && row->documented(facts) == Placement::folded) {
    return {.placed = Placement::folded};
  }
  const bool host_takes = row != nullptr
                              ? row->fallback && row->fallback->accepts(facts)
                              : target_.judge(node, options).documented == Placement::fallback;
  if (host_takes) {
    return {.placed = Placement::fallback, .message = *reason};
  }
  return Outcome::refusal(*reason + ", and the CPU cannot run it");
}

Outcome HostedModel::place_nodes(const Case& test, Graph& graph) {
  Outcome whole{.placed = Placement::native, .host_is_reference = true};
  for (const auto& [name, node] : test.nodes) {
    whole.node_placements[name] = Placement::folded;
  }
  // A node is placed in the graph as the list saw it, with what folding has made known.
  Graph given = graph;
  Removals folded;
  if (!test.inputs.empty() || graph.inputs.empty()) {
    folded = fold_known_nodes(graph);
    given.values = graph.values;
  }
  for (const Node& node : given.nodes) {
    const NodeView view(given, node);
    if (folded.contains(node.name) || is_conversion(view)) {
      continue;
    }
    Outcome own = place_node(view, test.nodes.at(node.name).options);
    if (own.placed == Placement::native && sizes_of_inputs(view) != Sizes::exact) {
      own = {.placed = Placement::fallback,
             .message = "the shape of its input depends on the data"};
    }
    whole.node_placements[node.name] = own.placed.value();
    if (standing(own.placed.value()) > standing(whole.placed.value())) {
      whole.placed = own.placed;
      whole.message = fmt::format("{}: {}", node.name, own.message);
    }
  }
  return whole;
}

std::vector<std::string> HostedModel::takes() const { return all_novelties(); }

std::optional<Outcome> HostedModel::place(const Case& test) {
  if (!test.is_graph()) {
    return place_node(test.subject_view(), test.options);
  }
  Graph graph = test.graph;
  return place_nodes(test, graph);
}

HostedModel::Loading HostedModel::load_node(const Case& test) {
  Loading loading{place_node(test.subject_view(), test.options), nullptr, true};
  if (loading.outcome.placed == Placement::refused) {
    return loading;
  }
  Graph graph = test.graph;
  graph.bind_inputs(test.inputs);
  std::set<std::string> on_host;
  for (const Node& node : graph.nodes) {
    const bool is_subject = &node == &graph.nodes[test.subject];
    // A program is built before the data is seen, and knows no sequences.
    const bool is_native =
        is_subject ? loading.outcome.placed == Placement::native
                   : has_only_exact_tensors(graph, node) && !declines({graph, node}, test.options);
    if (!is_native) {
      on_host.insert(node.name);
    } else if (builds_in_data({graph, node})) {
      loading.is_reusable = false;
    }
  }
  graph = expand_composites(std::move(graph), [&](const NodeView& node) {
    return !lowers(node) && !on_host.contains(node.node().name);
  });
  std::vector<Stretch> stretches = stretches_in_order(graph, on_host);
  loading.graph = std::make_shared<LoadedGraph>(std::move(graph), std::move(stretches), *this,
                                                target_.arithmetic, keeps_loaded_);
  return loading;
}

HostedModel::Loading HostedModel::load_graph(const Case& test) {
  Graph graph = test.graph;
  graph.bind_inputs(test.inputs);
  Loading loading{place_nodes(test, graph), nullptr, true};
  if (loading.outcome.placed == Placement::refused) {
    return loading;
  }
  std::map<std::string, Placement>& placements = loading.outcome.node_placements;
  std::set<std::string> accelerated;
  for (const Node& node : graph.nodes) {
    if (placements.at(node.name) == Placement::native) {
      accelerated.insert(node.name);
      loading.is_reusable = loading.is_reusable && !builds_in_data({graph, node});
    }
  }
  TypedCompilation compiled = compile_typed(
      std::move(graph), accelerated, [&](const NodeView& node) { return lowers(node); }, fault_);
  for (const auto& [name, fate] : compiled.removed) {
    placements[name] = Placement::folded;
  }
  loading.graph =
      std::make_shared<LoadedGraph>(std::move(compiled.graph), std::move(compiled.stretches), *this,
                                    target_.arithmetic, keeps_loaded_);
  return loading;
}

LoadedJob HostedModel::load_job(Graph& graph, std::vector<const Node*> nodes) {
  return [this, &graph, own = std::move(nodes)] { return accelerate(graph, own); };
}

Cycles HostedModel::busy_cycles(const Case& test, std::initializer_list<std::string> units) {
  if (test.inputs.empty() || (!test.is_graph() && leaves(test.subject_view(), test.options))) {
    return 0;
  }
  const Loading loading = test.is_graph() ? load_graph(test) : load_node(test);
  sim::Activity activity = loading.graph ? loading.graph->time() : sim::Activity();
  Cycles cycles = 0;
  for (const std::string& unit : units) {
    cycles += activity.units[unit].busy_cycles;
  }
  return cycles;
}

void HostedModel::load(const Case& /*first*/, int inferences) {
  kept_ = {};
  keeps_loaded_ = inferences > 1;
}

void HostedModel::unload() {
  kept_ = {};
  keeps_loaded_ = false;
}

Outcome HostedModel::run(const Case& test) {
  std::vector<sim::Activity> jobs;
  return run(test, jobs);
}

Outcome HostedModel::run(const Case& test, std::vector<sim::Activity>& jobs) {
  begin_inference(test);
  Loading loading = kept_;
  if (!loading.graph || !loading.is_reusable || !loading.graph->takes(test.inputs)) {
    loading = test.is_graph() ? load_graph(test) : load_node(test);
  }
  if (keeps_loaded_) {
    kept_ = loading;
  }
  Outcome outcome = std::move(loading.outcome);
  if (loading.graph) {
    const size_t earlier = jobs.size();
    outcome.outputs = loading.graph->run(test.inputs, jobs);
    for (const sim::Activity& job : std::span(jobs).subspan(earlier)) {
      outcome.cycles = outcome.cycles.value_or(0) + job.cycles;
    }
  }
  return outcome;
}

}  // namespace opsweep
