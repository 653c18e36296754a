#pragma once

#include "compiler/compilation.h"

namespace opsweep {

/// For each node's name, the index of the file's node that it is, or is a part of.
using Origins = std::unordered_map<std::string, size_t>;

/// A user's overrides, by the nodes of a model's file.
class Wishes {
 public:
  /// Throws InputError for a node that the model does not have, and for 16 bits on a target without
  /// them. It refers to `options`.
  Wishes(const std::vector<NodePlan>& plans, const Target& target, const ModelOptions& options);

  /// Whether the node is asked for on the accelerator, or on the CPU. Nothing if on neither.
  std::optional<bool> accelerated(size_t origin) const;

  /// The tensors that get 16-bit codes, in the file's own graph.
  TensorNames wide_in_file(const Graph& graph, const Origins& origins) const;
  /// The same in a graph that was made of it, where nodes have other inputs and results.
  TensorNames wide_after_passes(const Graph& graph, const Origins& origins, TensorNames wide) const;

 private:
  TensorNames widened(const Graph& graph, const Origins& origins, TensorNames wide,
                      bool has_file_inputs) const;

  const ModelOptions& options_;
  /// In the order in which they were given.
  std::map<size_t, std::vector<const NodeOverride*>> by_origin_;
};

}  // namespace opsweep
