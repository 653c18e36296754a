#include "devices/hosted_model.h"

#include "conformance/cases/novelties.h"
#include "conformance/cases/slabs.h"
#include "core/ops/composite.h"
#include "core/values.h"

namespace opsweep {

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
  if (row != nullptr && row->fallback && row->fallback->accepts(facts)) {
    return {.placed = Placement::fallback, .message = *reason};
  }
  return Outcome::refusal(*reason + ", and the CPU cannot run it");
}

std::vector<std::string> HostedModel::takes() const { return all_novelties(); }

std::optional<Outcome> HostedModel::place(const Case& test) {
  return place_node(test.subject_view(), test.options);
}

std::pair<Graph, std::set<std::string>> HostedModel::prepared(const Case& test,
                                                              bool subject_is_native) {
  Graph graph = test.graph;
  graph.bind_inputs(test.inputs);
  std::set<std::string> on_host;
  for (const Node& node : graph.nodes) {
    const bool is_subject = &node == &graph.nodes[test.subject];
    // A program is built before the data is seen, and knows no sequences.
    const bool is_native =
        is_subject ? subject_is_native
                   : has_only_exact_tensors(graph, node) && !declines({graph, node}, test.options);
    if (!is_native) {
      on_host.insert(node.name);
    }
  }
  graph = expand_composites(std::move(graph), [&](const NodeView& node) {
    return !lowers(node) && !on_host.contains(node.node().name);
  });

  return {std::move(graph), std::move(on_host)};
}

Cycles HostedModel::busy_cycles(const Case& test, std::initializer_list<std::string> units) {
  if (test.inputs.empty() || leaves(test.subject_view(), test.options)) {
    return 0;
  }
  auto [graph, on_host] = prepared(test, true);
  std::vector<const Node*> job;
  for (const Node& node : graph.nodes) {
    if (!on_host.contains(node.name)) {
      job.push_back(&node);
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (NodeView(graph, node).is_feature_map(i)) {
        graph.value(node.inputs[i]).data.reset();
      }
    }
  }
  sim::Activity activity = accelerate(graph, job);
  Cycles cycles = 0;
  for (const std::string& unit : units) {
    cycles += activity.units[unit].busy_cycles;
  }
  return cycles;
}

Outcome HostedModel::run(const Case& test) {
  std::vector<sim::Activity> jobs;
  return run(test, jobs);
}

Outcome HostedModel::run(const Case& test, std::vector<sim::Activity>& jobs) {
  Outcome outcome = place_node(test.subject_view(), test.options);
  if (outcome.placed == Placement::refused) {
    return outcome;
  }
  Graph graph;
  std::set<std::string> on_host;
  std::tie(graph, on_host) = prepared(test, outcome.placed == Placement::native);

  std::vector<const Node*> job;
  const auto run_job = [&] {
    if (!job.empty()) {
      outcome.cycles =
          outcome.cycles.value_or(0) + jobs.emplace_back(accelerate(graph, job)).cycles;
      job.clear();
    }
  };
  for (const Node& node : graph.nodes) {
    if (on_host.contains(node.name)) {
      run_job();
      evaluate_node_on_host(graph, node, target_.arithmetic);
    } else {
      job.push_back(&node);
    }
  }
  run_job();
  outcome.outputs = graph.output_data();
  return outcome;
}

}  // namespace opsweep
