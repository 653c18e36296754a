#pragma once

#include <functional>
#include <set>

#include "models/bpu/commands.h"
#include "models/bpu/driver/admission.h"
#include "sim/driver/job.h"
#include "sim/driver/tiling.h"

namespace opsweep::bpu {

using sim::AxisOrder;
using sim::Buffer;
using sim::Tile;
using sim::View;

class Job : public sim::Job {
 public:
  Job(const Graph& graph, std::span<const Node* const> nodes, const Config& config)
      : sim::Job(graph, nodes, config.sram_kib * 1024), config_(config) {}

  const Config& config() const { return config_; }

 private:
  const Config& config_;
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
