#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/ops/node_view.h"
#include "models/npu/config.h"
#include "models/npu/hw/integer_core.h"
#include "sim/platform.h"

namespace opsweep::npu {

/// The NPU model: its driver, and the SystemC platform that the driver programs.
class Npu {
 public:
  explicit Npu(const Config& config = {}, const IntegerCoreFactory& make_core = make_integer_core);

  /// Why the driver cannot take a node, or nothing if it can. It needs types and no activations.
  /// It takes a composite if it takes every part.
  static std::optional<std::string> declines(const NodeView& node);

  /// Whether the driver lowers an operator whole. It runs other composites as their parts.
  static bool lowers(std::string_view op);

  /// Runs accepted nodes as one job. Their inputs hold data; afterwards so do the outputs that the
  /// host or a later job reads. Without data the job is only timed.
  sim::Activity run(Graph& graph, std::span<const Node* const> nodes);

  sim::Ratings ratings() const;

 private:
  Config config_;
  sim::Platform platform_;
};

}  // namespace opsweep::npu
