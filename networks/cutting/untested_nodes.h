#pragma once

#include "conformance/cases/cutting/model_source.h"
#include "core/graph.h"

namespace opsweep {

struct SetAside {
  std::vector<UntestedNode> nodes;
  /// Their results that other nodes read. Each has a type, and is now an input of the graph.
  std::vector<std::string> stand_ins;
};

/// Takes out of a freshly read graph the nodes that no reference computes, and those whose results
/// nothing uses. What the former read becomes an output. Throws InputError for an invalid node,
/// unless a guess at a shape before it may be to blame.
SetAside set_aside_uncomputable(Graph& graph);

}  // namespace opsweep
