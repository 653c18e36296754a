#pragma once

#include "compiler/compilation.h"
#include "compiler/partition.h"
#include "compiler/quantiser.h"
#include "networks/deployment.h"

namespace opsweep {

/// A compiled model with its scales, as the accelerator's driver and the host get it.
class Executable {
 public:
  /// It takes the model's formatted graph and its roles.
  Executable(CompiledModel& model, const RangeOf& range_of, const Deployment& deployment);

  const Graph& graph() const { return graph_; }
  const NodeRole& role(const std::string& node) const { return roles_.at(node); }

  /// One job for each of the accelerator's subgraphs, without data.
  std::vector<sim::Activity> time();

  struct Result {
    std::vector<sim::Activity> jobs;
    /// The graph's outputs, and every tensor that the accelerator handed to the host.
    std::map<std::string, Tensor> tensors;
  };
  Result run(std::span<const Tensor> inputs);

  using Observe = std::function<void(const Node&, const std::string&, const Tensor&)>;
  /// Runs the accelerator's nodes with the reference kernels instead, and shows `observe` every
  /// result. Gives the outputs. Any thread may call this.
  std::vector<Tensor> run_reference(std::span<const Tensor> inputs,
                                    const Observe& observe = {}) const;

 private:
  /// Runs one job, with the runtime's time before it.
  sim::Activity launch(Graph& graph, const std::vector<const Node*>& nodes);
  std::vector<const Node*> nodes_of(const Graph& graph, size_t stretch) const;

  Graph graph_;
  std::map<std::string, NodeRole> roles_;
  HostedModel& device_;
  const Arithmetic& arithmetic_;
  std::vector<Stretch> stretches_;
};

/// Computes a node as the accelerator must.
void run_as_accelerated(Graph& graph, const Node& node, const Arithmetic& arithmetic);

}  // namespace opsweep
