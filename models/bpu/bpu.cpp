#include "models/bpu/bpu.h"

#include "models/bpu/driver/lowering.h"
#include "models/bpu/driver/views.h"
#include "models/bpu/timing.h"
#include "sim/driver/encodings.h"
#include "sim/driver/search.h"
#include "sim/memory_settings.h"

namespace opsweep::bpu {

std::optional<std::string> Bpu::declines(const NodeView& node, bool forced) const {
  const Lowering* lowering = lowerings().find(node.node().op);
  if (lowering == nullptr) {
    return fmt::format("the BPU has no unit for {}", public_name(node.node().op));
  }
  for (const auto* names : {&node.node().inputs, &node.node().outputs}) {
    for (const std::string& name : *names) {
      if (name.empty()) {
        continue;
      }
      if (const auto need = sim::plain_encoding_need(node.graph().value(name).type)) {
        return fmt::format("the BPU's {} needs {}", node.node().op, *need);
      }
    }
  }
  try {
    lowering->admit(Admission(node, config_, forced));
  } catch (const Declined& declined) {
    return declined.what();
  }
  return std::nullopt;
}

bool Bpu::lowers(std::string_view op) {
  const Lowering* lowering = lowerings().find(op);
  return lowering != nullptr && lowering->lower;
}

std::unique_ptr<sim::Program> Bpu::lower(const Graph& graph,
                                         std::span<const Node* const> nodes) const {
  const sim::Machine machine{sim::memory_of(config_), Config::least_sram_kib * 1024,
                             [&](auto& command) { return work_of(command, config_); }};
  return sim::fastest_program(machine, [&](const sim::Tiling& tiling) {
    auto job = std::make_unique<Job>(graph, nodes, config_, tiling);
    while (const Node* node = job->next()) {
      if (const NodeView view(graph, *node); !lower_as_view(view, *job)) {
        lowerings().find(node->op)->lower(view, *job);
      }
    }
    return job;
  });
}

sim::Activity Bpu::run(Graph& graph, std::span<const Node* const> nodes) {
  return lower(graph, nodes)->run(*platform_, graph);
}

sim::Ratings Bpu::ratings() const {
  return {config_.clock_mhz,
          static_cast<double>(config_.macs_per_cycle()),
          config_.dram_bytes_per_cycle(),
          "conv",
          config_.launch_cycles,
          config_.sram_kib * 1024,
          static_cast<double>(config_.sram_bytes_per_cycle),
          sim::timing_version};
}

}  // namespace opsweep::bpu
