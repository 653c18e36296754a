#include "models/bpu/hw/datapath.h"

namespace opsweep::bpu {
namespace {

Shape loops_of(const PermuteCommand& c) { return {c.counts.begin(), c.counts.end()}; }

Shape pixels_of(const ResizeCommand& c) { return {c.images, c.rows.outputs, c.columns.outputs}; }

/// Permutes and resizes. The output streams once, or four times when each element is a blend.
class LayoutUnit : public Datapath {
 public:
  LayoutUnit(const sc_core::sc_module_name& name, const Config& config) : Datapath(name, config) {}

 private:
  Cycles duration(const sim::Descriptor& descriptor) const override {
    if (descriptor.opcode == PermuteCommand::opcode) {
      const auto c = descriptor.as<PermuteCommand>();
      return streaming(element_count(loops_of(c)) * std::max(c.input.width, c.output.width));
    }
    const auto c = descriptor.as<ResizeCommand>();
    return streaming(element_count(pixels_of(c)) * c.channels * c.output.width *
                     (c.interpolates ? 4 : 1));
  }

  uint32_t compute(const sim::Descriptor& descriptor, std::vector<std::byte>& result) override {
    if (descriptor.opcode == PermuteCommand::opcode) {
      const auto c = descriptor.as<PermuteCommand>();
      return pack(permute(c), c.output, result);
    }
    const auto c = descriptor.as<ResizeCommand>();
    return pack(resize(c), c.output, result);
  }

  Lanes permute(const PermuteCommand& c) {
    Lanes output(element_count(loops_of(c)));
    const Lanes input = read(c.input, std::ssize(output));
    StridedWalk walk(loops_of(c), {c.strides.begin(), c.strides.end()});
    for (int64_t& lane : output) {
      lane = requantiser().scale(input.at(walk.next()), c.scale, c.output.width);
    }
    return output;
  }

  Lanes resize(const ResizeCommand& c) {
    constexpr int64_t one = int64_t{1} << ResizeStep::weight_bits;
    const int64_t pitch = c.channels;
    const Lanes input = read(c.input, pitch * c.images * c.rows.inputs * c.columns.inputs);
    const auto rows = records<ResizeStep>(c.rows.table, c.rows.outputs);
    const auto columns = records<ResizeStep>(c.columns.table, c.columns.outputs);
    const Shape pixels = pixels_of(c);
    Lanes output(element_count(pixels) * pitch, c.outside);
    std::vector<int64_t> at(3);
    for (size_t first = 0; first < output.size(); first += pitch, advance(at, pixels)) {
      const ResizeStep& y = rows[at[1]];
      const ResizeStep& x = columns[at[2]];
      const auto blend_row = [&](int64_t row, int64_t channel) {
        const int64_t line =
            (at[0] * c.rows.inputs + row - c.rows.origin) * c.columns.inputs - c.columns.origin;
        const int64_t left = input.at((line + x.first) * pitch + channel);
        return left * one +
               (input.at((line + x.second) * pitch + channel) - left) * x.second_weight;
      };
      for (int64_t channel = 0; channel < pitch && y.first >= 0 && x.first >= 0; ++channel) {
        const int64_t upper = blend_row(y.first, channel);
        const int64_t sum = upper * one + (blend_row(y.second, channel) - upper) * y.second_weight;
        output[first + channel] = requantiser().scale(sum, c.scale, c.output.width);
      }
    }
    return output;
  }
};

}  // namespace

std::unique_ptr<sim::Unit> make_layout_unit(const Config& config) {
  return std::make_unique<LayoutUnit>("layout", config);
}

}  // namespace opsweep::bpu
