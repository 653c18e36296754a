#include "core/indexed_graph.h"

#include <utility>

namespace opsweep {
namespace {

thread_local const IndexedGraph* innermost_index = nullptr;

}  // namespace

IndexedGraph::IndexedGraph(const Graph& graph)
    : graph_(graph), links_(graph), outer_(std::exchange(innermost_index, this)) {}

IndexedGraph::~IndexedGraph() { innermost_index = outer_; }

const Links* IndexedGraph::links_of(const Graph& graph) {
  for (const IndexedGraph* index = innermost_index; index != nullptr; index = index->outer_) {
    if (&index->graph_ == &graph) {
      return &index->links_;
    }
  }
  return nullptr;
}

}  // namespace opsweep
