#pragma once

// The passes of compile_model that apply to a graph whose types and scales are settled already, as
// a case's are. The caller places the nodes.

#include "compiler/partition.h"
#include "compiler/rewrites.h"

namespace opsweep {

/// The nodes whose results follow from constants and known sizes alone, by name.
std::set<std::string> nodes_known_early(const Graph& graph);

/// Computes those nodes and takes them out. Their results hold data, and are constants no more than
/// they were, so that every other node is the one that the list was asked about.
Removals fold_known_nodes(Graph& graph);

struct TypedCompilation {
  /// In order of execution.
  Graph graph;
  std::vector<Stretch> stretches;
  Removals removed;
};

/// Rewrites the graph, and divides it between the host and the accelerator.
TypedCompilation compile_typed(Graph graph, std::set<std::string> accelerated, const Lowers& lowers,
                               const ActiveFault& fault = {});

}  // namespace opsweep
