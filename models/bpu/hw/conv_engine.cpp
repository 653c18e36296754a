#include "models/bpu/hw/datapath.h"
#include "models/bpu/hw/mac_array.h"

namespace opsweep::bpu {
namespace {

/// The MAC array, followed by bias, requantisation, residual add and a clamp.
///
/// The array holds the sums of a block of pixels and output channels, which may belong to several
/// groups. Each cycle it takes `array_inputs` terms of one kernel row, whose columns and channels
/// lie end to end. It then waits while the block's sums drain. A partial block or step costs as
/// much as a whole one, and a 16-bit operand doubles the steps.
class ConvEngine : public Datapath {
 public:
  ConvEngine(const sc_core::sc_module_name& name, const Config& config) : Datapath(name, config) {}

 private:
  Cycles duration(const sim::Descriptor& descriptor) const override {
    const auto c = descriptor.as<ConvCommand>();
    const int64_t blocks = c.images * ceil_div(c.rows.outputs, config().array_rows) *
                           ceil_div(c.columns.outputs, config().array_columns) *
                           ceil_div(int64_t{c.groups} * c.filters, config().array_outputs);
    const int64_t steps = c.rows.kernel *
                          ceil_div(int64_t{c.columns.kernel} * c.channels, config().array_inputs) *
                          c.input_width * c.weight_width;
    return config().pipeline_cycles + blocks * (steps + config().drain_cycles);
  }

  uint32_t compute(const sim::Descriptor& descriptor, std::vector<std::byte>& result) override {
    const auto c = descriptor.as<ConvCommand>();
    const int64_t channels = int64_t{c.groups} * c.channels;
    const int64_t count = output_pixels(c) * c.groups * c.filters;
    Lanes sums = c.continues ? read({c.partial, 8}, count) : Lanes(count);
    accumulate_products(
        c,
        sram.direct(c.input,
                    channels * c.images * c.rows.inputs * c.columns.inputs * c.input_width),
        sram.direct(c.weights, channels * c.filters * kernel_taps(c) * c.weight_width), sums);
    if (c.output_width < 8) {
      finish(c, sums);
    }
    return pack(sums, {c.output, c.output_width}, result);
  }

  void finish(const ConvCommand& c, Lanes& sums) {
    const auto channels = records<ChannelParameters>(c.parameters, size_t{c.groups} * c.filters);
    for (auto sum = sums.begin(); sum != sums.end();) {
      for (const ChannelParameters& channel : channels) {
        *sum = requantiser().scale(*sum + channel.bias, channel.scale, c.result_width);
        ++sum;
      }
    }
    if (c.residual_width != 0) {
      const Lanes residual = read({c.residual, c.residual_width}, std::ssize(sums));
      for (size_t i = 0; i < sums.size(); ++i) {
        sums[i] = requantiser().blend(sums[i], residual[i], c.residual_blend, c.output_width);
      }
    }
    for (int64_t& sum : sums) {
      sum = std::min<int64_t>(std::max<int64_t>(sum, c.low), c.high);
    }
  }
};

}  // namespace

std::unique_ptr<sim::Unit> make_conv_engine(const Config& config) {
  return std::make_unique<ConvEngine>("conv", config);
}

}  // namespace opsweep::bpu
