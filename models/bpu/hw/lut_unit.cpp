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
      lane = look_up(c, knots, lane);
    }
    return pack(lanes, c.output, result);
  }

  int64_t look_up(const LutCommand& c, std::span<const int32_t> knots, int64_t code) const {
    int shift = c.segment_bits + c.shift;
    if (c.normalise) {
      const int leading = 63 - std::countl_zero(static_cast<uint64_t>(code) | 1U);
      code = leading > 20 ? code >> (leading - 20) : code << (20 - leading);
      shift += leading;
    }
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
