#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/ops/node_view.h"
#include "models/npu/config.h"
#include "models/npu/hw/integer_core.h"
#include "sim/driver/program.h"

namespace opsweep::npu {

/// The NPU's hardware.
sim::Design design(const Config& config, const IntegerCoreFactory& make_core = make_integer_core);

/// The NPU's driver, on a platform that holds that hardware.
class Npu {
 public:
  explicit Npu(const Config& config = {}, const IntegerCoreFactory& make_core = make_integer_core)
      : Npu(config, sim::standalone_platform(design(config, make_core))) {}
  Npu(const Config& config, std::shared_ptr<sim::Platform> platform)
      : config_(config), platform_(std::move(platform)) {}

  /// Why the driver cannot take a node, or nothing if it can. It needs types and no activations.
  /// It takes a composite if it takes every part.
  static std::optional<std::string> declines(const NodeView& node);

  /// Whether the driver lowers an operator whole. It runs other composites as their parts.
  static bool lowers(std::string_view op);

  /// Runs accepted nodes as one job. Their inputs hold data; afterwards so do the outputs that the
  /// host or a later job reads. Without data the job is only timed.
  sim::Activity run(Graph& graph, std::span<const Node* const> nodes);
  /// The same in two steps, for a job that runs many times. It must not outlive the graph or this.
  std::unique_ptr<sim::Program> lower(const Graph& graph, std::span<const Node* const> nodes) const;
  sim::Platform& platform() { return *platform_; }

  sim::Ratings ratings() const;

 private:
  Config config_;
  std::shared_ptr<sim::Platform> platform_;
};

}  // namespace opsweep::npu
