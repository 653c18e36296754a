#include "devices/hosted_model.h"
#include "devices/rtl_blocks.h"
#include "models/bpu/bpu.h"

namespace opsweep {
namespace {

class BpuDevice : public HostedModel {
 public:
  BpuDevice(const DeviceChoice& choice, const Target& target, const bpu::Cores& cores = {})
      : HostedModel(target, {"bpu", choice.fault}),
        bpu_(bpu::Config::from(settings_of("bpu", choice), choice.fault), cores) {}

  std::string arithmetic() const override { return "bpu"; }

 private:
  std::optional<std::string> declines(const NodeView& node, const Options& options) override {
    return bpu_.declines(node, options.contains("run_on_bpu"));
  }

  bool lowers(const NodeView& node) override { return bpu::Bpu::lowers(node.node().op); }

  sim::Activity accelerate(Graph& graph, std::span<const Node* const> nodes) override {
    return bpu_.run(graph, nodes);
  }

  LoadedJob load_job(Graph& graph, std::vector<const Node*> nodes) override {
    const std::shared_ptr<sim::Program> program = bpu_.lower(graph, nodes);
    program->stay_loaded();
    return [this, program, &graph] { return program->run(bpu_.platform(), graph); };
  }

  sim::Ratings ratings() const override { return bpu_.ratings(); }

  bpu::Bpu bpu_;
};

class BpuRtlDevice : public RtlDevice<BpuDevice, bpu::Cores> {
 public:
  using RtlDevice::RtlDevice;

  std::optional<std::string> skips(const Case& test) override {
    return blocks().too_slow(busy_cycles(test, {"conv", "lut"}));
  }
};

const std::string bpu_caveat =
    "The host CPU folds and falls back with the reference kernels, by the target's own rules. A "
    "fallback here proves the hand-over, not a CPU kernel.";

const bool registered = device_kinds().add({
    {"bpu",
     {[](auto& choice, auto& target) { return std::make_unique<BpuDevice>(choice, target); }, true,
      bpu_caveat}},
    {"bpu-rtl",
     {.open =
          [](DeviceChoice choice, auto& target) {
            const RtlBlocks blocks("bpu", choice);
            return std::make_unique<BpuRtlDevice>(choice, target, blocks);
          },
      .built_in = true,
      .caveat = "The MAC array, its requantiser and the lookup table are RTL. " + bpu_caveat,
      .writes_waveform = true}},
});

}  // namespace
}  // namespace opsweep
