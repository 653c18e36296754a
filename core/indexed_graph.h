#pragma once

#include <array>

#include "core/links.h"

namespace opsweep {

/// Rules and drivers ask a node's graph for its neighbours, and for the same few values many times.
/// While this lives, the graph answers this thread without a search, so that a pass over it takes
/// linear time. No value may be erased meanwhile, nor may a node change once a neighbour is asked
/// for.
class IndexedGraph {
 public:
  explicit IndexedGraph(const Graph& graph);
  IndexedGraph(const IndexedGraph&) = delete;
  IndexedGraph& operator=(const IndexedGraph&) = delete;
  ~IndexedGraph();

  /// Null if the graph is not indexed.
  static const IndexedGraph* of(const Graph& graph);

  const Links& links() const;
  /// Null if there is none.
  const Value* find(std::string_view name) const;

 private:
  const Graph& graph_;
  const IndexedGraph* outer_;
  mutable std::optional<Links> links_;
  /// By the hash of the name.
  mutable std::array<const std::pair<const std::string, Value>*, 64> recent_{};
};

}  // namespace opsweep
