#include "conformance/devices/hosted_model.h"
#include "conformance/network/listed_placement.h"
#include "models/npu/npu.h"
#include "reference_ops/float/summation.h"

namespace opsweep {
namespace {

/// The NPU has no symmetric profile, so under such a target it keeps its own arithmetic.
npu::Numerics numerics_for(const Arithmetic& arithmetic) {
  const DType accumulator = arithmetic.accumulator.value_or(DType::float32);
  if (!arithmetic.asymmetric) {
    return {.accumulator = accumulator};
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
          .accumulator = accumulator};
}

class NpuDevice : public HostedModel {
 public:
  NpuDevice(const DeviceChoice& choice, const Target& target)
      : HostedModel(target),
        npu_(npu::Config::from(choice.settings, numerics_for(target.arithmetic), choice.fault)) {}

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

  sim::Ratings ratings() const override { return npu_.ratings(); }

  npu::Npu npu_;
};

const bool registered = device_kinds().add({
    {"npu",
     {.open = [](auto& choice,
                 auto& target) { return std::make_unique<NpuDevice>(choice, target); },
      .built_in = true,
      .caveat =
          "The NPU takes its operator set and its arithmetic from the target, and the host "
          "falls back with the reference kernels. The values are under test, not the ticks."}},
});

}  // namespace
}  // namespace opsweep
