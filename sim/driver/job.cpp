#include "sim/driver/job.h"

#include <algorithm>

namespace opsweep::sim {

const Node* Job::next() {
  if (pending_.empty()) {
    return nullptr;
  }
  const Node* node = pending_.back();
  pending_.pop_back();
  begin_node(*node);
  return node;
}

bool Job::is_pending(const Node* node) const { return std::ranges::count(pending_, node) > 0; }

std::optional<NodeView> Job::follower(const NodeView& node) const {
  const Graph& graph = node.graph();
  const std::string& name = node.node().outputs[0];
  const std::vector<const Node*> readers = graph.consumers(name);
  if (graph.is_output(name) || readers.size() != 1 || !is_pending(readers[0]) ||
      std::ranges::count(readers[0]->inputs, name) != 1) {
    return std::nullopt;
  }
  for (const std::string& input : readers[0]->inputs) {
    if (is_pending(graph.producer(input))) {
      return std::nullopt;
    }
  }
  return NodeView(graph, *readers[0]);
}

void Job::absorb(const NodeView& follower) {
  std::erase(pending_, &follower.node());
  join_node(follower.node());
}

}  // namespace opsweep::sim
