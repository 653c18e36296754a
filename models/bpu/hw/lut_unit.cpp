#include <bit>

#include "models/bpu/hw/datapath.h"

namespace opsweep::bpu {
namespace {

/// Table lookup with linear interpolation. The wider of input and output sets the streaming time.
class LutUnit : public Datapath {
 public:
  LutUnit(const sc_core::sc_module_name& name, const Config& config) : Datapath(name, config) {}

 private:
  Cycles duration(const sim::Descriptor& descriptor) const override {
    const auto c = descriptor.as<LutCommand>();
    return streaming(int64_t{c.count} * std::max(c.input.width, c.output.width));
  }

  uint32_t compute(const sim::Descriptor& descriptor, std::vector<std::byte>& result) override {
    const auto c = descriptor.as<LutCommand>();
    const std::span<const int32_t> knots = records<int32_t>(c.table, c.knots);
    Lanes lanes = read(c.input, c.count);
    for (int64_t& lane : lanes) {
      lane = c.normalise ? look_up_normalised(c, knots, lane) : look_up(c, knots, lane, 0);
    }
    return pack(lanes, c.output, result);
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
    const int64_t slope = knots[(offset >> c.segment_bits) + 1] - base;
    const int64_t along = offset & ((int64_t{1} << c.segment_bits) - 1);
    const int64_t value = (base << c.segment_bits) + slope * along;
    return requantiser().scale(value, {1 << std::max(-shift, 0), std::max(shift, 0)},
                               c.output.width);
  }
};

}  // namespace

std::unique_ptr<sim::Unit> make_lut_unit(const Config& config) {
  return std::make_unique<LutUnit>("lut", config);
}

}  // namespace opsweep::bpu
