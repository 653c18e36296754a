#include "networks/execution.h"

#include <algorithm>

#include "compiler/folding.h"
#include "reference_ops/evaluator.h"
#include "reference_ops/fixed/kernel.h"
#include "reference_ops/float/summation.h"

namespace opsweep {
namespace {

/// A model adds floats in the stated order, even among quantised nodes or with no accumulator
/// named.
bool sums_plain_floats(const NodeView& node) {
  const auto is_plain = [&](const std::string& name) {
    const std::optional<Quantisation>& codes = node.graph().value(name).type.quantisation;
    return !codes || codes->in_blocks();
  };
  return has_stated_order(node) && std::ranges::all_of(node.node().reads(), is_plain) &&
         is_plain(node.node().outputs[0]);
}

}  // namespace

Executable::Executable(Graph graph, std::map<std::string, NodeRole> roles, HostedModel& device)
    : graph_(std::move(graph)), roles_(std::move(roles)), device_(device) {
  const auto is_accelerated = [&](const Node& node) { return role(node.name).accelerated; };
  const auto lowers = [&](const NodeView& node) { return device_.lowers(node); };
  for (const auto& [part, whole] : expand_for_driver(graph_, is_accelerated, lowers)) {
    roles_.insert_or_assign(part, role(whole));
  }
  stretches_ = partition(graph_, is_accelerated);
}

std::vector<const Node*> Executable::nodes_of(const Graph& graph, size_t stretch) const {
  std::vector<const Node*> nodes;
  for (size_t i = stretches_[stretch].begin; i < stretches_[stretch].end; ++i) {
    nodes.push_back(&graph.nodes[i]);
  }
  return nodes;
}

sim::Activity Executable::launch(Graph& graph, const std::vector<const Node*>& nodes) {
  sim::Activity job = device_.accelerate(graph, nodes);
  const Cycles delay = device_.ratings().launch_cycles;
  job.cycles += delay;
  job.nodes.at(0).cycles += delay;
  for (auto& [name, unit] : job.units) {
    for (sim::CommandSpan& span : unit.spans) {
      span.start += delay;
      span.end += delay;
    }
  }
  return job;
}

std::vector<sim::Activity> Executable::time() {
  std::vector<sim::Activity> jobs;
  for (size_t i = 0; i < stretches_.size(); ++i) {
    if (stretches_[i].accelerated) {
      jobs.push_back(launch(graph_, nodes_of(graph_, i)));
    }
  }
  return jobs;
}

Executable::Result Executable::run(std::span<const Tensor> inputs) {
  Graph graph = graph_;
  graph.bind_inputs(inputs);
  Result result;
  for (size_t i = 0; i < stretches_.size(); ++i) {
    const std::vector<const Node*> nodes = nodes_of(graph, i);
    if (stretches_[i].accelerated) {
      result.jobs.push_back(launch(graph, nodes));
    }
    for (const Node* node : nodes) {
      if (!stretches_[i].accelerated) {
        run_on_host(graph, *node);
        continue;
      }
      for (const std::string& name : node->outputs) {
        if (!name.empty() && graph.value(name).data) {
          result.tensors.emplace(name, graph.value(name).data.value());
        }
      }
    }
  }
  for (const std::string& name : graph.outputs) {
    result.tensors.emplace(name, graph.value(name).data.value());
  }
  return result;
}

void Executable::run_reference(
    std::span<const Tensor> inputs, const Arithmetic& arithmetic,
    const std::function<void(const std::string&, const Tensor&)>& observe) const {
  Graph graph = graph_;
  graph.bind_inputs(inputs);
  const auto step = [&](Graph& own, const Node& node) {
    if (role(node.name).accelerated && sums_plain_floats({own, node})) {
      evaluate_node_in_order(own, node, arithmetic.accumulator.value_or(DType::float32));
    } else if (role(node.name).accelerated) {
      evaluate_node_fixed(own, node, arithmetic);
    } else {
      run_on_host(own, node);
    }
    for (const std::string& name : node.outputs) {
      if (!name.empty() && own.value(name).type.is_tensor()) {
        observe(name, own.value(name).data.value());
      }
    }
  };
  evaluate_graph(graph, step, Keep::outputs);
}

}  // namespace opsweep
