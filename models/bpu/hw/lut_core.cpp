#include <bit>
#include <numeric>

#include "core/shape.h"
#include "models/bpu/hw/cores.h"
#include "models/bpu/hw/lanes.h"
#include "models/bpu/hw/requantiser.h"
#include "sim/byte_table.h"

namespace opsweep::bpu {
namespace {

const sim::Fault flat_top("bpu", "table_lacks_last_knot",
                          "The last segment of an interpolated table is flat.");

class SoftwareLutCore : public LutCore {
 public:
  explicit SoftwareLutCore(const Config& config) : config_(config), requantiser_(config) {}

  Cycles run(const LutCommand& c, std::span<const int32_t> knots, std::span<const std::byte> input,
             std::span<std::byte> output) override {
    std::array<uint8_t, 256> codes{};
    if (c.input.width > 1 || c.output.width > 1 || c.count <= codes.size()) {
      look_up_all(c, knots, input, output.data());
      return lut_cycles(c, config_);
    }
    // Many bytes have only so many results.
    sim::ByteTable results{};
    std::iota(codes.begin(), codes.end(), 0);
    look_up_all(c, knots, std::as_bytes(std::span(codes)), results.data());
    sim::look_up_bytes(results, input, output.data());
    return lut_cycles(c, config_);
  }

 private:
  void look_up_all(const LutCommand& c, std::span<const int32_t> knots,
                   std::span<const std::byte> input, std::byte* output) const {
    Lanes lanes(input.size() / c.input.width);
    widen(input.data(), c.input.width, lanes);
    for (int64_t& lane : lanes) {
      lane = c.normalise ? look_up_normalised(c, knots, lane) : look_up(c, knots, lane, 0);
    }
    narrow(lanes, c.output.width, output);
  }

  int64_t look_up_normalised(const LutCommand& c, std::span<const int32_t> knots,
                             int64_t code) const {
    if (code == 0) {
      return Requantiser::saturate(INT64_MAX, c.output.width);
    }
    const int64_t magnitude = std::abs(code);
    const int leading = 63 - std::countl_zero(static_cast<uint64_t>(magnitude));
    const int64_t value =
        look_up(c, knots, leading > 20 ? magnitude >> (leading - 20) : magnitude << (20 - leading),
                leading);
    return code < 0 ? -value : value;
  }

  int64_t look_up(const LutCommand& c, std::span<const int32_t> knots, int64_t code,
                  int further_shift) const {
    const int shift = c.segment_bits + c.shift + further_shift;
    const int64_t offset =
        std::clamp<int64_t>(code - c.first_code, 0, (int64_t{c.knots - 1} << c.segment_bits) - 1);
    const int64_t base = knots[offset >> c.segment_bits];
    int64_t slope = knots[(offset >> c.segment_bits) + 1] - base;
    config_.fault.inject(flat_top, [&] {
      if ((offset >> c.segment_bits) + 2 == c.knots) {
        slope = 0;
      }
    });
    const int64_t along = offset & ((int64_t{1} << c.segment_bits) - 1);
    const int64_t value = (base << c.segment_bits) + slope * along;
    return requantiser_.scale(value, {1 << std::max(-shift, 0), std::max(shift, 0)},
                              c.output.width);
  }

  Config config_;
  Requantiser requantiser_;
};

}  // namespace

std::unique_ptr<LutCore> make_lut_core(const Config& config) {
  return std::make_unique<SoftwareLutCore>(config);
}

/// The wider of input and output sets the streaming time, and there is one stage.
Cycles lut_cycles(const LutCommand& c, const Config& config) {
  return ceil_div(int64_t{c.count} * std::max(c.input.width, c.output.width), config.vector_bytes) +
         1;
}

}  // namespace opsweep::bpu
