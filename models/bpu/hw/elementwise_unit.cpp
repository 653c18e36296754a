#include "models/bpu/hw/datapath.h"

namespace opsweep::bpu {
namespace {

Shape loops_of(const ElementwiseCommand& c) { return {c.counts.begin(), c.counts.end()}; }

/// Two-operand arithmetic with broadcasting. The widest operand sets the streaming time.
class ElementwiseUnit : public Datapath {
 public:
  ElementwiseUnit(const sc_core::sc_module_name& name, const Config& config)
      : Datapath(name, config) {}

 private:
  Cycles duration(const sim::Descriptor& descriptor) const override {
    const auto c = descriptor.as<ElementwiseCommand>();
    return streaming(element_count(loops_of(c)) * std::max({c.a.width, c.b.width, c.output.width}));
  }

  uint32_t compute(const sim::Descriptor& descriptor, std::vector<std::byte>& result) override {
    const auto c = descriptor.as<ElementwiseCommand>();
    Lanes a = stream(c, c.a, c.a_repeats);
    const Lanes b = c.b.width != 0 ? stream(c, c.b, c.b_repeats) : Lanes(a.size());
    for (size_t i = 0; i < a.size(); ++i) {
      a[i] = std::min<int64_t>(std::max<int64_t>(combine(c, a[i], b[i]), c.low), c.high);
    }
    return pack(a, c.output, result);
  }

  int64_t combine(const ElementwiseCommand& c, int64_t a, int64_t b) const {
    if (c.combination == Combination::product) {
      return requantiser().scale(a * b, {c.blend.first, c.blend.shift}, c.output.width);
    }
    return requantiser().blend(a, b, c.blend, c.output.width);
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
};

}  // namespace

std::unique_ptr<sim::Unit> make_elementwise_unit(const Config& config) {
  return std::make_unique<ElementwiseUnit>("elementwise", config);
}

}  // namespace opsweep::bpu
