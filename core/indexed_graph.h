#pragma once

#include "core/links.h"

namespace opsweep {

/// Rules and drivers ask a node's graph for its neighbours. While this lives, the graph answers
/// this thread from an index, and not by a search. Its nodes and outputs must not change meanwhile.
class IndexedGraph {
 public:
  explicit IndexedGraph(const Graph& graph);
  IndexedGraph(const IndexedGraph&) = delete;
  IndexedGraph& operator=(const IndexedGraph&) = delete;
  ~IndexedGraph();

  /// Null if the graph is not indexed.
  static const Links* links_of(const Graph& graph);

 private:
  const Graph& graph_;
  Links links_;
  const IndexedGraph* outer_;
};

}  // namespace opsweep
