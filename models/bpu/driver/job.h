#pragma once

#include "models/bpu/commands.h"
#include "models/bpu/config.h"
#include "sim/driver/job.h"

namespace opsweep::bpu {

using sim::AxisOrder;
using sim::Buffer;
using sim::Span;
using sim::Tile;
using sim::View;

/// A job for the BPU. Each finished tile of a feature map also goes, rescaled, to its place in any
/// Concat of channels that reads the map, so that the Concat need not read it back.
class Job : public sim::Job {
 public:
  Job(const Graph& graph, std::span<const Node* const> nodes, const Config& config,
      const sim::Tiling& tiling)
      : sim::Job(graph, nodes, tiling, config.fault), config_(config) {}

  const Config& config() const { return config_; }

  View output(const NodeView& node, size_t index = 0,
              const std::optional<AxisOrder>& order = {}) override;
  /// A node's first output, with its axes in the order of the first input that has its shape and is
  /// no constant, so that an elementwise pass reads and writes both in long runs.
  View output_like_inputs(const NodeView& node);
  void store(const Buffer& buffer, const View& view) override;

  /// Whether an input of a Concat is in its place already.
  bool has_delivered(const NodeView& concat, size_t input) const;

 private:
  /// The way from one array, whose channels are innermost, into a Concat's output.
  struct Outlet {
    View array;
    const Node* concat;
    /// The Concat's inputs that the array is: several if a Split cuts it first.
    size_t first_input;
    size_t inputs;
    View place;
    Scale scale;
    bool used = false;
    /// Some tile could not follow it.
    bool broken = false;

    std::optional<View> place_of(const View& tile) const;
  };

  void open_outlets(const Graph& graph, const std::vector<std::string>& parts, const View& array);

  const Config& config_;
  std::set<std::string> placed_;
  std::vector<Outlet> outlets_;
};

inline Operand operand(const Buffer& buffer) {
  return {buffer.address, static_cast<uint8_t>(buffer.width)};
}

/// Four-dimensional tensors as the window units see them.
const AxisOrder channels_last{0, 2, 3, 1};

}  // namespace opsweep::bpu
