#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/ops/node_view.h"
#include "models/bpu/config.h"
#include "sim/platform.h"

namespace opsweep::bpu {

/// The BPU model: its driver, and the SystemC platform that the driver programs.
class Bpu {
 public:
  explicit Bpu(const Config& config = {});

  /// Why the driver cannot take a node, or nothing if it can. It needs types and no activations.
  /// `forced` is the user's run_on_bpu.
  std::optional<std::string> declines(const NodeView& node, bool forced) const;

  /// Whether the driver lowers an operator whole. It runs other composites as their parts.
  static bool lowers(std::string_view op);

  /// Runs accepted nodes as one job. Their inputs hold data; afterwards so do the outputs
  /// that the host or a later job reads. Without data the job is only timed.
  sim::Activity run(Graph& graph, std::span<const Node* const> nodes);

  sim::Ratings ratings() const;

 private:
  Config config_;
  sim::Platform platform_;
};

}  // namespace opsweep::bpu
