#include "networks/execution.h"

#include <algorithm>

#include "compiler/folding.h"
#include "core/indexed_graph.h"
#include "networks/inputs/samples.h"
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

void run_as_accelerated(Graph& graph, const Node& node, const Arithmetic& arithmetic) {
  if (sums_plain_floats({graph, node})) {
    evaluate_node_in_order(graph, node, arithmetic.accumulator.value_or(DType::float32));
  } else {
    evaluate_node_fixed(graph, node, arithmetic);
  }
}

Executable::Executable(CompiledModel& model, const RangeOf& range_of, const Deployment& deployment)
    : roles_(std::move(model.roles)),
      device_(deployment.hardware()),
      arithmetic_(deployment.target().arithmetic) {
  const TensorNames conversions = model.formatted.conversions;
  graph_ = quantise_graph(std::move(model.formatted), range_of, arithmetic_);
  for (Node& node : graph_.nodes) {
    if (conversions.contains(node.name) && role(node.name).accelerated) {
      convert_by_reshaping(graph_, node);
    }
  }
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
  job.launch_cycles = delay;
  for (sim::SramUse& use : job.sram_use) {
    use.from += delay;
  }
  for (auto& [name, unit] : job.units) {
    for (sim::CommandSpan& span : unit.spans) {
      span.start += delay;
      span.end += delay;
    }
  }
  return job;
}

std::vector<sim::Activity> Executable::time() {
  const IndexedGraph index(graph_);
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
  const IndexedGraph index(graph);
  graph.bind_inputs(as_inputs_of(graph, {inputs.begin(), inputs.end()}));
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

std::vector<Tensor> Executable::run_reference(std::span<const Tensor> inputs,
                                              const Observe& observe) const {
  Graph graph = graph_;
  graph.bind_inputs(as_inputs_of(graph, {inputs.begin(), inputs.end()}));
  const auto step = [&](Graph& own, const Node& node) {
    if (role(node.name).accelerated) {
      run_as_accelerated(own, node, arithmetic_);
    } else {
      run_on_host(own, node);
    }
    for (const std::string& name : node.outputs) {
      if (observe && !name.empty() && own.value(name).type.is_tensor()) {
        observe(node, name, own.value(name).data.value());
      }
    }
  };
  evaluate_graph(graph, step, Keep::outputs);
  return graph.output_data();
}

}  // namespace opsweep
