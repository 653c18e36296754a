#pragma once

#include "compiler/unknown_nodes.h"
#include "compiler/wishes.h"

namespace opsweep {

/// A model on its way through the compiler.
struct Compilation {
  Graph graph;
  CompiledModel model;
  Origins origins;
  /// By the index of the file's node.
  std::map<size_t, Doubt> doubts;

  NodePlan& plan_of(const std::string& node) { return model.nodes[origins.at(node)]; }
  /// The passes know nodes by name, so a node whose name is taken gets another.
  void enter(Node& node, size_t origin);
  /// Gives each node that a pass took out the reason.
  void record(const std::map<std::string, std::string>& removals);
};

/// Lists and types the nodes of a freshly read model, and gives its tensors the codes that it
/// states. With its weights kept, it throws InputError for a model that cannot be computed here.
Compilation prepare_model(Graph graph, const Target& target, const ModelOptions& options,
                          Weights weights);

}  // namespace opsweep
