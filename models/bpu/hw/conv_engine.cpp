#include "models/bpu/hw/datapath.h"
#include "models/bpu/hw/units.h"

namespace opsweep::bpu {
namespace {

const sim::Fault early_clamp("bpu", "clamp_precedes_residual",
                             "The fused Relu comes before the residual add, not after.");

/// A ConvCore, followed by the residual add and a clamp. A command takes pipeline_cycles, and then
/// the core's time.
class ConvEngine : public Datapath {
 public:
  ConvEngine(const sc_core::sc_module_name& name, const Config& config,
             std::unique_ptr<ConvCore> core)
      : Datapath(name, config), core_(std::move(core)) {}

 private:
  sim::Work work(const sim::Descriptor& descriptor) const override {
    return work_with_core(descriptor, core_cycles_);
  }

  uint32_t compute(const sim::Descriptor& descriptor, std::vector<std::byte>& result) override {
    const auto c = descriptor.as<ConvCommand>();
    const int64_t channels = int64_t{c.groups} * c.channels;
    const int64_t filters = int64_t{c.groups} * c.filters;
    const int64_t count = output_pixels(c) * filters;
    const bool finishes = c.output_width < 8;
    result.resize(count * c.output_width);
    int64_t done = 0;
    core_cycles_ =
        core_->run({c,
                    sram.direct(c.input, channels * c.images * c.rows.inputs * c.columns.inputs *
                                             c.input_width),
                    sram.direct(c.weights, channels * c.filters * kernel_taps(c) * c.weight_width),
                    records<int64_t>(c.partial, c.continues ? count : 0),
                    records<ChannelParameters>(c.parameters, finishes ? filters : 0),
                    [&](std::span<int64_t> lanes) {
                      if (finishes) {
                        finish(c, done, lanes);
                      }
                      narrow(lanes, c.output_width, &result[done * c.output_width]);
                      done += std::ssize(lanes);
                    }});
    return c.output;
  }

  void finish(const ConvCommand& c, int64_t first, std::span<int64_t> lanes) {
    bool clamps = true;
    config().fault.inject(early_clamp, [&] {
      clamp_all(lanes, c.low, c.high);
      clamps = false;
    });
    if (c.residual_width != 0) {
      const Operand part{static_cast<uint32_t>(c.residual + first * c.residual_width),
                         c.residual_width};
      requantiser().blend_all(lanes, read(part, std::ssize(lanes)), c.residual_blend,
                              c.output_width);
    }
    if (clamps) {
      clamp_all(lanes, c.low, c.high);
    }
  }

  std::unique_ptr<ConvCore> core_;
  Cycles core_cycles_ = 0;
};

}  // namespace

std::unique_ptr<sim::Unit> make_conv_engine(const Config& config, std::unique_ptr<ConvCore> core) {
  return std::make_unique<ConvEngine>("conv", config, std::move(core));
}

}  // namespace opsweep::bpu
