#pragma once

#include <span>

#include "sim/driver/program.h"

namespace opsweep::sim {

/// A program, and the nodes that are still to be lowered into it.
class Job : public Program {
 public:
  Job(const Graph& graph, std::span<const Node* const> nodes, const Tiling& tiling,
      ActiveFault fault = {})
      : Program(graph, tiling, std::move(fault)),
        queue_(nodes.rbegin(), nodes.rend()),
        pending_(nodes.begin(), nodes.end()) {}

  /// Takes the next node to lower, and charges the commands that follow to it. Null at the end.
  const Node* next();
  /// The node that alone reads this one's output, if it could be lowered now in the same commands.
  std::optional<NodeView> follower(const NodeView& node) const;
  /// Marks a follower as lowered.
  void absorb(const NodeView& follower);

 protected:
  bool is_pending(const Node* node) const;

 private:
  /// The last is the next. Those that were absorbed are no longer pending.
  std::vector<const Node*> queue_;
  std::set<const Node*> pending_;
  /// The one that was last taken or absorbed.
  const Node* current_ = nullptr;
};

}  // namespace opsweep::sim
