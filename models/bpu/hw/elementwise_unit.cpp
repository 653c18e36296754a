#include <bit>

#include "models/bpu/hw/datapath.h"

namespace opsweep::bpu {
namespace {

const sim::Fault comparator_ties("bpu", "comparator_counts_ties",
                                 "The comparator reports equal operands as greater.");
const sim::Fault floor_truncates("bpu", "floor_truncates",
                                 "The shifter's round-down mode rounds towards zero.");

Shape loops_of(const ElementwiseCommand& c) { return {c.counts.begin(), c.counts.end()}; }

/// Two-operand arithmetic with broadcasting. The widest operand sets the streaming time.
class ElementwiseUnit : public Datapath {
 public:
  ElementwiseUnit(const sc_core::sc_module_name& name, const Config& config)
      : Datapath(name, config) {}

 private:
  uint32_t compute(const sim::Descriptor& descriptor, std::vector<std::byte>& result) override {
    const auto c = descriptor.as<ElementwiseCommand>();
    Lanes a = stream(c, c.a, c.a_repeats);
    const Lanes b = c.b.width != 0 ? stream(c, c.b, c.b_repeats) : Lanes(a.size());
    if (c.combination == Combination::blend) {
      requantiser().blend_all(a, b, c.blend, c.output.width);
    } else {
      std::ranges::transform(a, b, a.begin(),
                             [&](int64_t x, int64_t y) { return combine(c, x, y); });
    }
    if (c.output.width < 8) {
      clamp_all(a, c.low, c.high);
    }
    return pack(a, c.output, result);
  }

  int64_t combine(const ElementwiseCommand& c, int64_t a, int64_t b) const {
    const int64_t first = c.blend.first;
    const int64_t second = c.blend.second;
    const auto finish = [&](int64_t value) {
      return requantiser().scale(value, {1, c.blend.shift}, c.output.width);
    };
    switch (c.combination) {
      case Combination::blend:
        break;
      case Combination::product:
        return Requantiser::saturate(requantiser().shift(__int128{a} * b * first, c.blend.shift),
                                     c.output.width);
      case Combination::maximum:
        return finish(std::max(a * first, b * second));
      case Combination::minimum:
        return finish(std::min(a * first, b * second));
      case Combination::greater:
        return a * first + (ties_are_greater_ ? 1 : 0) > b * second ? 1 : 0;
      case Combination::equal:
        return a * first == b * second ? 1 : 0;
      case Combination::leaky:
        return finish(a > 0 ? a * first : a * b * second);
      case Combination::affine: {
        const auto record = std::bit_cast<Affine>(b);
        return finish(a * record.multiplier + record.offset * second);
      }
      case Combination::floor:
        return Requantiser::saturate(floor_truncates_
                                         ? __int128{a} * first / (__int128{1} << c.blend.shift)
                                         : (__int128{a} * first) >> c.blend.shift,
                                     c.output.width);
    }
    return finish(a * first + b * second);
  }

  /// An operand's element for each step of the loops.
  Lanes stream(const ElementwiseCommand& c, Operand operand, std::span<const bool> repeats) {
    const Shape loops = loops_of(c);
    Shape stored = loops;
    for (size_t level = 0; level < stored.size(); ++level) {
      stored[level] = repeats[level] ? 1 : stored[level];
    }
    Lanes elements = read(operand, element_count(stored));
    if (stored == loops) {
      return elements;
    }
    Lanes lanes(element_count(loops));
    StridedWalk walk = broadcast_walk(stored, loops);
    std::ranges::generate(lanes, [&] { return elements[walk.next()]; });
    return lanes;
  }

  bool ties_are_greater_ = config().fault.either(comparator_ties, false, true);
  bool floor_truncates_ = config().fault.either(floor_truncates, false, true);
};

}  // namespace

std::unique_ptr<sim::Unit> make_elementwise_unit(const Config& config) {
  return std::make_unique<ElementwiseUnit>("elementwise", config);
}

}  // namespace opsweep::bpu
