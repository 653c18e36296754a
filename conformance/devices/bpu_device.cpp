#include "conformance/devices/hosted_model.h"
#include "models/bpu/bpu.h"

namespace opsweep {
namespace {

class BpuDevice : public HostedModel {
 public:
  BpuDevice(const DeviceChoice& choice, const Target& target)
      : HostedModel(target), bpu_(bpu::Config::from(choice.settings, choice.fault)) {}

  std::string arithmetic() const override { return "bpu"; }

 private:
  std::optional<std::string> declines(const NodeView& node, const Options& options) override {
    return bpu_.declines(node, options.contains("run_on_bpu"));
  }

  bool lowers(const NodeView& node) override { return bpu::Bpu::lowers(node.node().op); }

  sim::Activity accelerate(Graph& graph, std::span<const Node* const> nodes) override {
    return bpu_.run(graph, nodes);
  }

  sim::Ratings ratings() const override { return bpu_.ratings(); }

  bpu::Bpu bpu_;
};

const bool registered = device_kinds().add({
    {"bpu",
     {.open = [](auto& choice,
                 auto& target) { return std::make_unique<BpuDevice>(choice, target); },
      .built_in = true,
      .caveat = "The host CPU folds and falls back with the reference kernels, by the target's own "
                "rules. A fallback here proves the hand-over, not a CPU kernel."}},
});

}  // namespace
}  // namespace opsweep
