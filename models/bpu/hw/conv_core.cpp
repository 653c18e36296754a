#include "core/shape.h"
#include "models/bpu/hw/lanes.h"
#include "models/bpu/hw/mac_array.h"
#include "models/bpu/hw/requantiser.h"

namespace opsweep::bpu {
namespace {

const sim::Fault narrow_sums("bpu", "accumulator_is_32_bits", "Sums wrap at 32 bits, not 48.");
const sim::Fault dead_lane("bpu", "mac_lane_is_dead",
                           "The array's fourteenth output lane adds nothing.");
const sim::Fault stuck_bit("bpu", "accumulator_bit_is_stuck",
                           "Bit 21 of a positive sum reads as zero.");
const sim::Fault short_bias("bpu", "bias_is_16_bits", "Only the low half of a bias is added.");
const sim::Fault leaking_lane(
    "bpu", "fourth_lane_leaks",
    "With three channels, the fourth lane of the last tap enters the sum.");
const sim::Fault symmetric("bpu", "saturation_is_symmetric",
                           "A convolution saturates at -127, not -128.");

class SoftwareConvCore : public ConvCore {
 public:
  explicit SoftwareConvCore(const Config& config) : config_(config), requantiser_(config) {}

  Cycles run(const ConvTile& tile) override {
    const ConvCommand& c = tile.command;
    const int64_t width = int64_t{c.groups} * c.filters;
    // Few enough that their sums stay in the host's cache.
    const int64_t at_once = std::clamp<int64_t>(align_up(2048 / width, 8), 16, 128);
    array_.load(tile);
    hold_parameters(tile.channels, std::min(at_once, output_pixels(c)));
    for (int64_t first = 0; first < output_pixels(c); first += at_once) {
      sums_.resize(std::min(at_once, output_pixels(c) - first) * width);
      if (tile.partial_sums.empty()) {
        std::ranges::fill(std::as_writable_bytes(std::span(sums_)), std::byte{0});
      } else {
        std::ranges::copy(tile.partial_sums.subspan(first * width, sums_.size()), sums_.begin());
      }
      array_.accumulate(first, sums_);
      spoil_sums(tile, width);
      if (!tile.channels.empty()) {
        requantise(c.result_width);
      }
      tile.drain(sums_);
    }
    return conv_cycles(c, config_);
  }

 private:
  /// Repeated for a few pixels, so that narrow layers too give the vector loops some length.
  void hold_parameters(std::span<const ChannelParameters> channels, int64_t pixels) {
    biases_.clear();
    std::vector<Scale> scales;
    for (int64_t pixel = 0; pixel < pixels && biases_.size() < 256; ++pixel) {
      for (const ChannelParameters& channel : channels) {
        biases_.push_back(channel.bias);
        config_.fault.corrupt(short_bias, biases_.back(), static_cast<int16_t>(channel.bias));
        scales.push_back(channel.scale);
      }
    }
    scales_ = ScaleCycle(std::move(scales));
  }

  void requantise(int width) {
    vectorised([&] {
      for (size_t first = 0; first < sums_.size(); first += biases_.size()) {
        const auto part =
            std::span(sums_).subspan(first, std::min(biases_.size(), sums_.size() - first));
        std::transform(part.begin(), part.end(), biases_.begin(), part.begin(), std::plus());
      }
    });
    requantiser_.scale_all(sums_, scales_, width);
    config_.fault.inject(
        symmetric, [&] { clamp_all(sums_, -Requantiser::saturate(INT64_MAX, width), INT64_MAX); });
  }

  void spoil_sums(const ConvTile& tile, int64_t width) {
    const auto spoil = [&](const sim::Fault& fault, auto spoilt) {
      config_.fault.inject(fault, [&] {
        for (size_t i = 0; i < sums_.size(); ++i) {
          sums_[i] = spoilt(sums_[i], i % width);
        }
      });
    };
    spoil(narrow_sums, [](int64_t sum, size_t) { return static_cast<int32_t>(sum); });
    spoil(dead_lane, [&](int64_t sum, size_t filter) {
      return filter % config_.array_outputs == 13 ? 0 : sum;
    });
    spoil(stuck_bit, [](int64_t sum, size_t) { return sum > 0 ? sum & ~(1 << 21) : sum; });
    spoil(leaking_lane, [&](int64_t sum, size_t filter) {
      const auto byte = [](std::span<const std::byte> bytes, size_t i) {
        return bytes.empty() ? 0 : static_cast<int8_t>(bytes[i % bytes.size()]);
      };
      const int leak =
          byte(tile.input, 3) * byte(tile.weights, (filter + 1) * 3 * kernel_taps(tile.command));
      return tile.command.channels == 3 ? sum + leak : sum;
    });
  }

  Config config_;
  Requantiser requantiser_;
  MacArray array_;
  Lanes sums_;
  std::vector<int32_t> biases_;
  ScaleCycle scales_;
};

}  // namespace

std::unique_ptr<ConvCore> make_conv_core(const Config& config) {
  return std::make_unique<SoftwareConvCore>(config);
}

/// The array holds the sums of a block of pixels and output channels, which may belong to several
/// groups. Each cycle it takes `array_inputs` terms of one kernel row, whose columns and channels
/// lie end to end. It then waits while the block's sums drain. A partial block or step costs as
/// much as a whole one, and a 16-bit operand doubles the steps.
Cycles conv_cycles(const ConvCommand& c, const Config& config) {
  const int64_t blocks = c.images * ceil_div(c.rows.outputs, config.array_rows) *
                         ceil_div(c.columns.outputs, config.array_columns) *
                         ceil_div(int64_t{c.groups} * c.filters, config.array_outputs);
  const int64_t steps = c.rows.kernel *
                        ceil_div(int64_t{c.columns.kernel} * c.channels, config.array_inputs) *
                        c.input_width * c.weight_width;
  // The last block's sums still have to leave the accumulators and pass the requantiser.
  return blocks * (steps + config.drain_cycles) + (config.drain_cycles == 0 ? 2 : 1);
}

}  // namespace opsweep::bpu
