#include "models/bpu/driver/lowering.h"

#include <algorithm>

namespace opsweep::bpu {

Job::Job(const Graph& graph, std::span<const Node* const> nodes, const Config& config)
    : Program(graph, config.sram_kib * 1024),
      config_(config),
      pending_(nodes.rbegin(), nodes.rend()) {}

const Node* Job::next() {
  if (pending_.empty()) {
    return nullptr;
  }
  const Node* node = pending_.back();
  pending_.pop_back();
  return node;
}

std::optional<NodeView> Job::follower(const NodeView& node) const {
  const Graph& graph = node.graph();
  const std::string& name = node.node().outputs[0];
  const std::vector<const Node*> readers = graph.consumers(name);
  const auto is_pending = [&](const Node* other) {
    return std::ranges::count(pending_, other) > 0;
  };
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

void Job::absorb(const NodeView& follower) { std::erase(pending_, &follower.node()); }

Registry<Lowering>& lowerings() {
  static Registry<Lowering> registry;
  return registry;
}

Slide slide_of(const WindowAxis& axis, const sim::InputSpan& span, int64_t outputs) {
  return {static_cast<uint32_t>(span.size), static_cast<uint32_t>(outputs),
          static_cast<uint16_t>(axis.kernel), static_cast<uint16_t>(axis.stride),
          static_cast<uint16_t>(span.lead)};
}

}  // namespace opsweep::bpu
