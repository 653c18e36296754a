#pragma once

#include <functional>
#include <vector>

#include "core/faults.h"
#include "core/ops/node_view.h"

namespace opsweep {

/// The nodes [begin, end) of a graph, which run on one side without a hand-over.
struct Stretch {
  bool accelerated;
  size_t begin;
  size_t end;
};

/// Reorders the nodes so that each side runs all that it can before handing over to the other.
std::vector<Stretch> partition(Graph& graph, const std::function<bool(const Node&)>& accelerated,
                               const ActiveFault& fault = {});

/// Whether a driver lowers a composite whole.
using Lowers = std::function<bool(const NodeView&)>;

/// Replaces the accelerated composites that the driver does not lower with their parts, to any
/// depth. Gives the name of the graph's own node for that of each part.
std::map<std::string, std::string> expand_for_driver(
    Graph& graph, const std::function<bool(const Node&)>& accelerated, const Lowers& lowers);

}  // namespace opsweep
