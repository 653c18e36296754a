// Turns the BPU's commands into beats on the ports of bpu_blocks.

#include <verilated_vcd_c.h>

#include "Vblocks.h"
#include "core/shape.h"
#include "models/bpu/hw/cores.h"
#include "models/bpu/hw/lanes.h"
#include "sim/rtl_harness.h"

namespace opsweep::bpu {
namespace {

using Harness = sim::RtlHarness<Vblocks, VerilatedContext, VerilatedVcdC>;
using Activations = std::remove_reference_t<decltype(Vblocks::activations)>;

constexpr int64_t block_pixels = std::extent_v<Activations, 0>;
constexpr int64_t block_outputs = std::extent_v<Activations, 1>;
constexpr int64_t block_inputs = std::extent_v<Activations, 2>;

/// The address generator: which elements of a tile each beat carries.
class ConvWalk {
 public:
  ConvWalk(const ConvTile& tile, Vblocks& top)
      : tile_(tile),
        c_(tile.command),
        top_(top),
        columns_(top.block_columns),
        width_(int64_t{c_.groups} * c_.filters),
        row_terms_(int64_t{c_.columns.kernel} * c_.channels),
        blocks_{c_.images, ceil_div(c_.rows.outputs, block_pixels / columns_),
                ceil_div(c_.columns.outputs, columns_), ceil_div(width_, block_outputs)},
        steps_{c_.rows.kernel, ceil_div(row_terms_, block_inputs), c_.input_width,
               c_.weight_width} {}

  int64_t input_beats() const { return element_count(blocks_) * element_count(steps_); }
  int64_t output_beats() const { return element_count(blocks_) * top_.drain_beats; }

  void offer(int64_t beat) const {
    const int64_t steps = element_count(steps_);
    const Shape block = unravel(beat / steps, blocks_);
    const Shape step = unravel(beat % steps, steps_);
    top_.in_first = beat % steps == 0;
    top_.in_last = beat % steps == steps - 1;
    top_.activations_signed = step[2] == c_.input_width - 1;
    top_.weights_signed = step[3] == c_.weight_width - 1;
    top_.byte_shift = step[2] + step[3];
    for (int64_t lane = 0; lane < block_outputs; ++lane) {
      const int64_t output = std::min(block[3] * block_outputs + lane, width_ - 1);
      offer_weights(lane, output, step);
      const bool shares_group =
          lane > 0 && output / c_.filters ==
                          std::min(block[3] * block_outputs + lane - 1, width_ - 1) / c_.filters;
      for (int64_t pixel = 0; pixel < block_pixels; ++pixel) {
        if (shares_group) {
          std::ranges::copy(top_.activations[pixel][lane - 1], top_.activations[pixel][lane]);
        } else {
          offer_activations(top_.activations[pixel][lane], block, pixel, output / c_.filters, step);
        }
        const int64_t place = top_.in_first && c_.continues ? place_of(block, pixel, lane) : -1;
        top_.seeds[pixel][lane] = place < 0 ? 0 : sim::low_bits(tile_.partial_sums[place], 48);
      }
    }
  }

  void collect(int64_t beat, Lanes& results) const {
    const Shape block = unravel(beat / top_.drain_beats, blocks_);
    const int64_t pixels = ceil_div(block_pixels, top_.drain_beats);
    for (int64_t i = 0; i < pixels * block_outputs; ++i) {
      const int64_t pixel = beat % top_.drain_beats * pixels + i / block_outputs;
      if (const int64_t place = place_of(block, pixel, i % block_outputs); place >= 0) {
        results[place] = sim::lane_of(top_.conv_results, i);
      }
    }
  }

 private:
  std::pair<int64_t, int64_t> position_of(const Shape& block, int64_t pixel) const {
    return {block[1] * (block_pixels / columns_) + pixel / columns_,
            block[2] * columns_ + pixel % columns_};
  }

  /// In the tile's output; −1 for an idle accumulator.
  int64_t place_of(const Shape& block, int64_t pixel, int64_t lane) const {
    const auto [row, column] = position_of(block, pixel);
    const int64_t output = block[3] * block_outputs + lane;
    const bool is_idle = pixel >= block_pixels || row >= c_.rows.outputs ||
                         column >= c_.columns.outputs || output >= width_;
    return is_idle ? -1
                   : ((block[0] * c_.rows.outputs + row) * c_.columns.outputs + column) * width_ +
                         output;
  }

  void offer_weights(int64_t lane, int64_t output, const Shape& step) const {
    for (int64_t i = 0; i < block_inputs; ++i) {
      const int64_t term = step[1] * block_inputs + i;
      const int64_t index = (output * c_.rows.kernel + step[0]) * row_terms_ + term;
      top_.weights[lane][i] =
          term < row_terms_ ? static_cast<uint8_t>(tile_.weights[index * c_.weight_width + step[3]])
                            : 0;
    }
    top_.conv_result_bytes = tile_.channels.empty() ? 8 : c_.result_width;
    if (!tile_.channels.empty()) {
      top_.biases[lane] = tile_.channels[output].bias;
      top_.multipliers[lane] = sim::low_bits(tile_.channels[output].scale.multiplier, 25);
      top_.shifts[lane] = tile_.channels[output].scale.shift;
    }
  }

  void offer_activations(std::span<uint8_t> bytes, const Shape& block, int64_t pixel, int64_t group,
                         const Shape& step) const {
    const auto [row, column] = position_of(block, pixel);
    const int64_t y = row * c_.rows.stride - c_.rows.lead + step[0];
    for (int64_t i = 0; i < block_inputs; ++i) {
      const int64_t term = step[1] * block_inputs + i;
      const int64_t x = column * c_.columns.stride - c_.columns.lead + term / c_.channels;
      const int64_t source = (block[0] * c_.rows.inputs + y) * c_.columns.inputs + x;
      const int64_t index = (source * c_.groups + group) * c_.channels + term % c_.channels;
      const bool inside = 0 <= y && y < c_.rows.inputs && 0 <= x && x < c_.columns.inputs;
      bytes[i] = inside ? static_cast<uint8_t>(tile_.input[index * c_.input_width + step[2]]) : 0;
    }
  }

  const ConvTile& tile_;
  const ConvCommand& c_;
  Vblocks& top_;
  int64_t columns_;
  int64_t width_;
  int64_t row_terms_;
  Shape blocks_;
  Shape steps_;
};

struct Handshakes {
  CData& in_valid;
  CData& in_ready;
  CData& out_valid;
  CData& out_ready;
};

/// Offers beats on one stream and collects them from another, until all have come. After a reset
/// it starts again, so the two functions must bear being called twice for a beat.
Cycles stream(Harness& harness, const Handshakes& port, int64_t inputs, int64_t outputs,
              const std::function<void(int64_t)>& offer,
              const std::function<void(int64_t)>& collect) {
  return harness.run(inputs, [&] {
    for (int64_t offered = 0, collected = 0; collected < outputs && !harness.is_cut_off();) {
      if (port.in_valid == 0 && offered < inputs && harness.is_willing()) {
        offer(offered++);
        port.in_valid = 1;
      }
      port.out_ready = harness.is_willing();
      harness.settle();
      const bool taken = port.in_valid != 0 && port.in_ready != 0;
      const bool given = port.out_valid != 0 && port.out_ready != 0;
      if (given) {
        collect(collected++);
      }
      harness.clock(taken || given);
      port.in_valid = port.in_valid != 0 && !taken;
    }
  });
}

class RtlConvCore : public ConvCore {
 public:
  explicit RtlConvCore(std::shared_ptr<Harness> harness) : harness_(std::move(harness)) {}

  Cycles run(const ConvTile& tile) override {
    Vblocks& top = harness_->begin();
    const ConvWalk walk(tile, top);
    Lanes results(output_pixels(tile.command) * tile.command.groups * tile.command.filters);
    const Cycles cycles = stream(
        *harness_, {top.conv_in_valid, top.conv_in_ready, top.conv_out_valid, top.conv_out_ready},
        walk.input_beats(), walk.output_beats(), [&](int64_t beat) { walk.offer(beat); },
        [&](int64_t beat) { walk.collect(beat, results); });
    tile.drain(results);
    return cycles;
  }

 private:
  std::shared_ptr<Harness> harness_;
};

class RtlLutCore : public LutCore {
 public:
  explicit RtlLutCore(std::shared_ptr<Harness> harness) : harness_(std::move(harness)) {}

  Cycles run(const LutCommand& c, std::span<const int32_t> knots, std::span<const std::byte> input,
             std::span<std::byte> output) override {
    Vblocks& top = harness_->begin();
    if (knots.size() > std::size(top.knots)) {
      throw Error("a table of {} knots does not fit the RTL", knots.size());
    }
    std::ranges::copy(knots, top.knots);
    top.knot_count = knots.size();
    top.first_code = c.first_code;
    top.segment_bits = c.segment_bits;
    top.lut_shift = c.shift;
    top.normalise = c.normalise;
    top.lut_result_bytes = c.output.width;
    Lanes lanes(c.count);
    widen(input.data(), c.input.width, lanes);
    // The SRAM ports are a byte wide for each lane.
    const int64_t each = std::ssize(top.codes) / std::max(c.input.width, c.output.width);
    const auto part = [&](Lanes& all, int64_t beat) {
      return std::span(all).subspan(beat * each, std::min(each, c.count - beat * each));
    };
    Lanes results(c.count);
    const Cycles cycles = stream(
        *harness_, {top.lut_in_valid, top.lut_in_ready, top.lut_out_valid, top.lut_out_ready},
        ceil_div(c.count, each), ceil_div(c.count, each),
        [&](int64_t beat) { std::ranges::copy(part(lanes, beat), top.codes); },
        [&](int64_t beat) {
          const std::span<int64_t> taken = part(results, beat);
          std::memcpy(taken.data(), &top.lut_results[0], taken.size_bytes());
        });
    narrow(results, c.output.width, output.data());
    return cycles;
  }

 private:
  std::shared_ptr<Harness> harness_;
};

}  // namespace

extern "C" void opsweep_bpu_cores(const sim::RtlOptions& options, Cores& cores) {
  const auto harness = std::make_shared<Harness>(
      options, [](Vblocks& top) { top.conv_in_valid = top.lut_in_valid = 0; });
  cores.conv = [harness](const Config&) { return std::make_unique<RtlConvCore>(harness); };
  cores.lut = [harness](const Config&) { return std::make_unique<RtlLutCore>(harness); };
}

}  // namespace opsweep::bpu
