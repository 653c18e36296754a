#include "core/indexed_graph.h"

#include <utility>

namespace opsweep {
namespace {

thread_local const IndexedGraph* innermost_index = nullptr;

}  // namespace

IndexedGraph::IndexedGraph(const Graph& graph)
    : graph_(graph), outer_(std::exchange(innermost_index, this)) {}

IndexedGraph::~IndexedGraph() { innermost_index = outer_; }

const IndexedGraph* IndexedGraph::of(const Graph& graph) {
  const IndexedGraph* index = innermost_index;
  while (index != nullptr && &index->graph_ != &graph) {
    index = index->outer_;
  }
  return index;
}

const Links& IndexedGraph::links() const { return links_ ? *links_ : links_.emplace(graph_); }

const Value* IndexedGraph::find(std::string_view name) const {
  auto& entry = recent_[std::hash<std::string_view>()(name) % recent_.size()];
  if (entry == nullptr || entry->first != name) {
    const auto found = graph_.values.find(name);
    if (found == graph_.values.end()) {
      return nullptr;
    }
    entry = &*found;
  }
  return &entry->second;
}

}  // namespace opsweep
