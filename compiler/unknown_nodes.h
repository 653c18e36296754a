#pragma once

#include "core/graph.h"

namespace opsweep {

/// What an unknown node leaves open about a later one.
struct Doubt {
  /// The name of the unknown node.
  std::string after;
  /// Otherwise the shapes that reach this one are wrong, and it has been marked as unknown too.
  bool fits_guess;
};

/// Like infer_and_fold, for a graph with unknown nodes. Their results have the types that the file
/// declares, and otherwise are taken to be like their first input. A vendor's node that cannot be
/// typed becomes unknown. Gives the nodes that a guess reaches, by their places.
std::map<size_t, Doubt> infer_past_unknown_nodes(Graph& graph);

}  // namespace opsweep
