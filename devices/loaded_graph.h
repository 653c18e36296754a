#pragma once

#include "compiler/partition.h"
#include "devices/hosted_model.h"

namespace opsweep {

/// A graph on a model of hardware and its host. Each job is lowered when it is first reached.
class LoadedGraph {
 public:
  /// If it `stays`, every later inference runs the same programs on the memory that they left.
  LoadedGraph(Graph graph, std::vector<Stretch> stretches, HostedModel& device,
              const Arithmetic& arithmetic, bool stays);
  LoadedGraph(const LoadedGraph&) = delete;
  LoadedGraph& operator=(const LoadedGraph&) = delete;
  ~LoadedGraph() = default;

  /// Whether these have the types that it was loaded for.
  bool takes(std::span<const Tensor> inputs) const;

  /// One inference. It appends what each job did.
  std::vector<Tensor> run(std::span<const Tensor> inputs, std::vector<sim::Activity>& jobs);

  /// What the accelerator would do for all its nodes, from one job that moves no data.
  sim::Activity time();

 private:
  std::vector<const Node*> nodes_of(const Stretch& stretch) const;
  sim::Activity run_job(const Stretch& stretch);

  Graph graph_;
  /// As they were before the first inference.
  decltype(Graph::values) values_;
  std::vector<Stretch> stretches_;
  HostedModel& device_;
  const Arithmetic& arithmetic_;
  bool stays_;
  /// By their first nodes' places.
  std::map<size_t, LoadedJob> jobs_;
};

}  // namespace opsweep
