#include "models/bpu/hw/datapath.h"
#include "models/bpu/hw/indexer.h"
#include "sim/driver/view.h"

namespace opsweep::bpu {
namespace {

const sim::Fault first_image("bpu", "resize_reads_first_image",
                             "A resize does not move on to the next image of a batch.");

Shape loops_of(const PermuteCommand& c) { return {c.counts.begin(), c.counts.end()}; }

Shape pixels_of(const ResizeCommand& c) { return {c.images, c.rows.outputs, c.columns.outputs}; }

int64_t outputs_of(const GatherCommand& c) { return int64_t{c.outer} * c.count * c.inner; }

/// Permutes, resizes, gathers and samples. The output streams once, or four times when each
/// element is a blend. An index costs a cycle, since the reads that it starts are not adjacent.
class LayoutUnit : public Datapath {
 public:
  LayoutUnit(const sc_core::sc_module_name& name, const Config& config) : Datapath(name, config) {}

 private:
  uint32_t compute(const sim::Descriptor& descriptor, std::vector<std::byte>& result) override {
    if (descriptor.opcode == PermuteCommand::opcode) {
      const auto c = descriptor.as<PermuteCommand>();
      return pack(permute(c), c.output, result);
    }
    if (descriptor.opcode == GatherCommand::opcode) {
      const auto c = descriptor.as<GatherCommand>();
      return pack(gathered(c), c.output, result);
    }
    if (descriptor.opcode == SampleCommand::opcode) {
      const auto c = descriptor.as<SampleCommand>();
      return pack(sampled(c), c.output, result);
    }
    const auto c = descriptor.as<ResizeCommand>();
    return pack(resize(c), c.output, result);
  }

  Lanes read_or_zeros(Operand operand, int64_t count) {
    return operand.width != 0 ? read(operand, count) : Lanes(count);
  }

  Lanes gathered(const GatherCommand& c) {
    Lanes output = read_or_zeros(c.partial, outputs_of(c));
    gather(c, read(c.input, int64_t{c.outer} * c.length * c.inner),
           read(c.indices, c.index_for_each_element ? outputs_of(c) : c.count), output, config());
    return output;
  }

  Lanes sampled(const SampleCommand& c) {
    Lanes sums = read_or_zeros(c.partial, int64_t{c.points} * c.channels);
    sample(c, read(c.input, int64_t{c.band_rows} * c.columns.pixels * c.channels),
           read(c.grid, int64_t{2} * c.points), sums, config());
    if (c.output.width < 8) {
      for (int64_t& sum : sums) {
        sum = requantiser().scale(sum, c.scale, c.output.width);
      }
    }
    return sums;
  }

  Lanes permute(const PermuteCommand& c) {
    Lanes lanes = read(c.input, element_count(loops_of(c)));
    const sim::View loops =
        sim::View{0, 1, loops_of(c), {c.strides.begin(), c.strides.end()}}.merged();
    if (loops.rank() > 1 || (loops.rank() == 1 && loops.strides[0] != 1)) {
      const Lanes input = lanes;
      StridedWalk walk(loops.shape, loops.strides);
      std::ranges::generate(lanes, [&] { return input.at(walk.next()); });
    }
    requantiser().scale_all(lanes, c.scale, c.output.width);
    return lanes;
  }

  Lanes resize(const ResizeCommand& c) {
    constexpr int64_t one = int64_t{1} << ResizeStep::weight_bits;
    const int64_t pitch = c.channels;
    const Lanes input = read(c.input, pitch * c.images * c.rows.inputs * c.columns.inputs);
    const auto rows = records<ResizeStep>(c.rows.table, c.rows.outputs);
    const auto columns = records<ResizeStep>(c.columns.table, c.columns.outputs);
    const Shape pixels = pixels_of(c);
    Lanes output(element_count(pixels) * pitch);
    std::vector<size_t> outside;
    std::vector<int64_t> at(3);
    for (size_t first = 0; first < output.size(); first += pitch, advance(at, pixels)) {
      const ResizeStep& y = rows[at[1]];
      const ResizeStep& x = columns[at[2]];
      if (y.first < 0 || x.first < 0) {
        outside.push_back(first);
        continue;
      }
      const auto pixel = [&](int64_t row, int64_t column) {
        const int64_t image = config().fault.either(first_image, at[0], 0);
        const int64_t line = image * c.rows.inputs + row - c.rows.origin;
        return &input.at((line * c.columns.inputs + column - c.columns.origin) * pitch);
      };
      const std::array corners{pixel(y.first, x.first), pixel(y.first, x.second),
                               pixel(y.second, x.first), pixel(y.second, x.second)};
      for (int64_t i = 0; i < pitch; ++i) {
        const int64_t upper =
            corners[0][i] * one + (corners[1][i] - corners[0][i]) * x.second_weight;
        const int64_t lower =
            corners[2][i] * one + (corners[3][i] - corners[2][i]) * x.second_weight;
        output[first + i] = upper * one + (lower - upper) * y.second_weight;
      }
    }
    requantiser().scale_all(output, c.scale, c.output.width);
    for (const size_t first : outside) {
      std::fill_n(&output[first], pitch, c.outside);
    }
    return output;
  }
};

}  // namespace

std::unique_ptr<sim::Unit> make_layout_unit(const Config& config) {
  return std::make_unique<LayoutUnit>("layout", config);
}

}  // namespace opsweep::bpu
