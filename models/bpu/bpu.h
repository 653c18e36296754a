#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/ops/node_view.h"
#include "models/bpu/hw/cores.h"
#include "sim/driver/program.h"

namespace opsweep::bpu {

/// The BPU's hardware.
sim::Design design(const Config& config, const Cores& cores = {});

/// The BPU's driver, on a platform that holds that hardware.
class Bpu {
 public:
  explicit Bpu(const Config& config = {}, const Cores& cores = {})
      : Bpu(config, sim::standalone_platform(design(config, cores))) {}
  Bpu(const Config& config, std::shared_ptr<sim::Platform> platform)
      : config_(config), platform_(std::move(platform)) {}

  /// Why the driver cannot take a node, or nothing if it can. It needs types and no activations.
  /// `forced` is the user's run_on_bpu.
  std::optional<std::string> declines(const NodeView& node, bool forced) const;

  /// Whether the driver lowers an operator whole. It runs other composites as their parts.
  static bool lowers(std::string_view op);

  /// Runs accepted nodes as one job. Their inputs hold data; afterwards so do the outputs
  /// that the host or a later job reads. Without data the job is only timed.
  sim::Activity run(Graph& graph, std::span<const Node* const> nodes);
  /// The same in two steps, for a job that runs many times. It must not outlive the graph or this.
  std::unique_ptr<sim::Program> lower(const Graph& graph, std::span<const Node* const> nodes) const;
  sim::Platform& platform() { return *platform_; }

  sim::Ratings ratings() const;

 private:
  Config config_;
  std::shared_ptr<sim::Platform> platform_;
};

}  // namespace opsweep::bpu
