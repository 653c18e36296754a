#include "sim/driver/job.h"

#include <algorithm>

namespace opsweep::sim {

const Fault fused_past_reader("A node is fused with its first reader, though another reads it too.",
                              {.reach = Reach::graph});
const Fault fused_past_output(
    "A node is fused with its reader, though its result is an output of the graph.",
    {.reach = Reach::graph});

const Node* Job::next() {
  while (!queue_.empty()) {
    current_ = queue_.back();
    queue_.pop_back();
    if (pending_.erase(current_) > 0) {
      begin_node(*current_);
      return current_;
    }
  }
  return nullptr;
}

bool Job::is_pending(const Node* node) const { return pending_.contains(node); }

std::optional<NodeView> Job::follower(const NodeView& node) const {
  const Graph& graph = node.graph();
  const std::string& name = node.node().outputs[0];
  const std::vector<const Node*> readers = graph.consumers(name);
  const bool is_output = fault().either(fused_past_output, graph.is_output(name), false);
  const bool has_one_reader =
      fault().either(fused_past_reader, readers.size() == 1, !readers.empty());
  if (is_output || !has_one_reader || !is_pending(readers[0]) ||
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
  // Those who still want the result that was fused away get an array that nothing writes.
  const auto plan_result = [&] { Program::output({follower.graph(), *current_}); };
  fault().inject(fused_past_reader, plan_result);
  fault().inject(fused_past_output, plan_result);
  current_ = &follower.node();
  pending_.erase(current_);
  join_node(follower.node());
}

}  // namespace opsweep::sim
