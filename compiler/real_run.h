#pragma once

#include <functional>
#include <map>

#include "core/graph.h"

namespace opsweep {

/// The results of nodes that have run. A second form of the same model need not compute those again
/// that no rewrite has reached.
class KnownResults {
 public:
  /// Runs the node on the host, unless the same node has had the very same tensors.
  void run(Graph& graph, const Node& node);
  bool empty() const { return entries_.empty(); }

 private:
  struct Entry {
    int opset;
    Node node;
    /// Kept, so that no other tensor gets their addresses.
    std::vector<Tensor> inputs;
    std::vector<Value> outputs;
  };

  /// By the node's name.
  std::map<std::string, Entry> entries_;
};

/// Evaluates a typed graph in real numbers, and shows `observe` each input and result. Without
/// `known`, it keeps none longer than it is needed. A quantised tensor is held to the range of its
/// codes and not rounded, since exporters leave out a Relu that the range implies.
void run_in_reals(Graph graph, std::span<const Tensor> inputs,
                  const std::function<void(const std::string&, const Tensor&)>& observe,
                  KnownResults* known = nullptr);

}  // namespace opsweep
