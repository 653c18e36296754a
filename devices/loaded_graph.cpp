#include "devices/loaded_graph.h"

#include <algorithm>

#include "conformance/cases/slabs.h"

namespace opsweep {

LoadedGraph::LoadedGraph(Graph graph, std::vector<Stretch> stretches, HostedModel& device,
                         const Arithmetic& arithmetic, bool stays)
    : graph_(std::move(graph)),
      values_(graph_.values),
      stretches_(std::move(stretches)),
      device_(device),
      arithmetic_(arithmetic),
      stays_(stays) {}

bool LoadedGraph::takes(std::span<const Tensor> inputs) const {
  return std::ranges::equal(graph_.inputs, inputs,
                            [&](const std::string& name, const Tensor& given) {
                              return values_.at(name).type == given.type();
                            });
}

std::vector<const Node*> LoadedGraph::nodes_of(const Stretch& stretch) const {
  std::vector<const Node*> nodes;
  for (size_t i = stretch.begin; i < stretch.end; ++i) {
    nodes.push_back(&graph_.nodes[i]);
  }
  return nodes;
}

sim::Activity LoadedGraph::run_job(const Stretch& stretch) {
  if (!stays_) {
    return device_.accelerate(graph_, nodes_of(stretch));
  }
  LoadedJob& job = jobs_[stretch.begin];
  if (!job) {
    job = device_.load_job(graph_, nodes_of(stretch));
  }
  return job();
}

std::vector<Tensor> LoadedGraph::run(std::span<const Tensor> inputs,
                                     std::vector<sim::Activity>& jobs) {
  graph_.values = values_;
  graph_.bind_inputs(inputs);
  for (const Stretch& stretch : stretches_) {
    if (stretch.accelerated) {
      jobs.push_back(run_job(stretch));
      continue;
    }
    for (const Node* node : nodes_of(stretch)) {
      evaluate_node_on_host(graph_, *node, arithmetic_);
    }
  }
  return graph_.output_data();
}

sim::Activity LoadedGraph::time() {
  graph_.values = values_;
  std::vector<const Node*> nodes;
  for (const Stretch& stretch : stretches_) {
    if (stretch.accelerated) {
      std::ranges::copy(nodes_of(stretch), std::back_inserter(nodes));
    }
  }
  for (const Node* node : nodes) {
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (NodeView(graph_, *node).is_feature_map(i)) {
        graph_.value(node->inputs[i]).data.reset();
      }
    }
  }
  return nodes.empty() ? sim::Activity() : device_.accelerate(graph_, nodes);
}

}  // namespace opsweep
