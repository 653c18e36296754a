#include "compiler/listed_placement.h"
#include "core/ops/composite.h"
#include "devices/hosted_model.h"
#include "devices/rtl_blocks.h"
#include "models/npu/driver/weight_records.h"
#include "models/npu/npu.h"
#include "reference_ops/float/summation.h"

namespace opsweep {
namespace {

/// The NPU has no symmetric profile, so under such a target it keeps its own arithmetic.
npu::Numerics numerics_for(const Arithmetic& arithmetic) {
  const DType accumulator = arithmetic.accumulator.value_or(DType::float32);
  if (!arithmetic.asymmetric) {
    return {.accumulator = accumulator, .stepwise = arithmetic.stepwise};
  }
  const std::map<Rounding, npu::Rounding> roundings{{Rounding::half_even, npu::Rounding::half_even},
                                                    {Rounding::half_up, npu::Rounding::half_up},
                                                    {Rounding::half_away, npu::Rounding::half_away},
                                                    {Rounding::floor, npu::Rounding::floor}};
  return {.accumulator_bits = arithmetic.accumulator_bits,
          .saturates = arithmetic.overflow == Overflow::saturate,
          .multiplier_bits = arithmetic.multiplier_bits,
          .double_rounding = arithmetic.double_rounding,
          .rounding = roundings.at(arithmetic.rounding),
          .table_bits = arithmetic.table_bits,
          .interpolates = arithmetic.interpolation == Interpolation::linear,
          .accumulator = accumulator,
          .stepwise = arithmetic.stepwise};
}

class NpuDevice : public HostedModel {
 public:
  NpuDevice(const DeviceChoice& choice, const Target& target,
            const npu::IntegerCoreFactory& make_core = npu::make_integer_core)
      : HostedModel(target, {"npu", choice.fault}),
        npu_(npu::Config::from(settings_of("npu", choice), numerics_for(target.arithmetic),
                               choice.fault),
             make_core) {}

  std::string arithmetic() const override {
    const Arithmetic& stated = target().arithmetic;
    return stated.asymmetric ? stated.profile : ordered_arithmetic;
  }

 private:
  std::optional<std::string> declines(const NodeView& node, const Options& /*options*/) override {
    return npu::Npu::declines(node);
  }

  std::optional<std::string> leaves(const NodeView& node, const Options& options) override {
    const Judgement judgement = target().judge(node, options);
    return judgement.documented == Placement::native ? declines(node, options) : explain(judgement);
  }

  bool lowers(const NodeView& node) override { return npu::Npu::lowers(node.node().op); }

  sim::Activity accelerate(Graph& graph, std::span<const Node* const> nodes) override {
    return npu_.run(graph, nodes);
  }

  LoadedJob load_job(Graph& graph, std::vector<const Node*> nodes) override {
    const std::shared_ptr<sim::Program> program = npu_.lower(graph, nodes);
    program->stay_loaded();
    return [this, program, &graph] { return program->run(npu_.platform(), graph); };
  }

  sim::Ratings ratings() const override { return npu_.ratings(); }

  npu::Npu npu_;
};

class NpuRtlDevice : public RtlDevice<NpuDevice, npu::IntegerCoreFactory> {
 public:
  using RtlDevice::RtlDevice;

  std::optional<std::string> skips(const Case& test) override {
    bool multiplies_codes = false;
    const Graph graph = expand_composites(test.graph, [](auto&) { return true; });
    for (const Node& node : graph.nodes) {
      const NodeView view(graph, node);
      // Weights in blocks go through the float array, which has no RTL.
      if (view.op().weight_axis && !is_float(view.input(0).dtype) &&
          !npu::has_block_weights(view)) {
        multiplies_codes = true;
        if (size_of(view.input(0).dtype) > 1 || size_of(view.input(1).dtype) > 1) {
          return "the RTL array multiplies only bytes";
        }
      }
    }
    return multiplies_codes ? blocks().too_slow(busy_cycles(test, {"array"})) : std::nullopt;
  }
};

const std::string npu_caveat =
    "The NPU takes its operator set and its arithmetic from the target, and the host falls back "
    "with the reference kernels. The values are under test, not the ticks.";

const bool registered = device_kinds().add({
    {"npu",
     {[](auto& choice, auto& target) { return std::make_unique<NpuDevice>(choice, target); }, true,
      npu_caveat}},
    {"npu-rtl",
     {.open =
          [](DeviceChoice choice, auto& target) {
            const RtlBlocks blocks("npu", choice);
            return std::make_unique<NpuRtlDevice>(choice, target, blocks);
          },
      .built_in = true,
      .caveat = "The integer array and its requantiser are RTL. " + npu_caveat,
      .writes_waveform = true}},
});

}  // namespace
}  // namespace opsweep
