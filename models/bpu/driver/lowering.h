#pragma once

#include <functional>
#include <set>

#include "models/bpu/commands.h"
#include "models/bpu/driver/admission.h"
#include "sim/driver/program.h"
#include "sim/driver/tiling.h"

namespace opsweep::bpu {

using sim::AxisOrder;
using sim::Buffer;
using sim::Tile;
using sim::View;

/// A program, and the nodes that are still to be lowered into it.
class Job : public sim::Program {
 public:
  Job(const Graph& graph, std::span<const Node* const> nodes, const Config& config);

  const Config& config() const { return config_; }

  /// Takes the next node to lower; null at the end.
  const Node* next();
  /// The node that alone reads this one's output, if it could be lowered now in the same commands.
  std::optional<NodeView> follower(const NodeView& node) const;
  /// Marks a follower as lowered.
  void absorb(const NodeView& follower);

 private:
  const Config& config_;
  std::vector<const Node*> pending_;
};

/// How the driver handles one operator.
struct Lowering {
  std::function<void(const Admission&)> admit;
  /// Unset for a composite that runs as its parts.
  std::function<void(const NodeView&, Job&)> lower;
};

Registry<Lowering>& lowerings();

inline Operand operand(const Buffer& buffer) {
  return {buffer.address, static_cast<uint8_t>(buffer.width)};
}

/// A window's movement over one tile.
Slide slide_of(const WindowAxis& axis, const sim::InputSpan& span, int64_t outputs);

/// Four-dimensional tensors as the window units see them.
const AxisOrder channels_last{0, 2, 3, 1};

}  // namespace opsweep::bpu
