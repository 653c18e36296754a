#pragma once

#include <functional>
#include <vector>

#include "core/graph.h"

namespace opsweep {

/// The nodes [begin, end) of a graph, which run on one side without a hand-over.
struct Stretch {
  bool accelerated;
  size_t begin;
  size_t end;
};

/// Reorders the nodes so that each side runs all that it can before handing over to the other.
std::vector<Stretch> partition(Graph& graph, const std::function<bool(const Node&)>& accelerated);

}  // namespace opsweep
