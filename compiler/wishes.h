#pragma once

#include "compiler/compilation.h"

namespace opsweep {

/// A user's overrides, in the terms of one typed graph.
struct Wishes {
  Wishes() = default;
  /// `origins` gives each node's index in `plans`. Throws InputError for a node that the model does
  /// not have, and for 16 bits on a target without them.
  Wishes(const Graph& graph, const std::vector<NodePlan>& plans,
         const std::map<std::string, size_t>& origins, const Target& target,
         const ModelOptions& options);

  /// Nodes, by name.
  TensorNames accelerated;
  /// Nodes, by their index in the file.
  std::set<size_t> on_cpu;
  /// The tensors that get 16-bit codes.
  TensorNames wide;
};

}  // namespace opsweep
