#include "models/bpu/hw/indexer.h"

#include <algorithm>
#include <array>

namespace opsweep::bpu {
namespace {

const sim::Fault no_wrap("bpu", "gather_clamps_negative_indices",
                         "A negative index reads the first element instead of counting back.");
const sim::Fault edge_leaks("bpu", "sampler_repeats_right_edge",
                            "The sampler reads the last column where it should read zero.");

constexpr int64_t one = int64_t{1} << SampleCommand::fraction_bits;

struct Tap {
  int64_t pixel;
  int64_t weight;
};

std::array<Tap, 2> taps_at(const SampleCommand& command, SampleCommand::Axis axis, int64_t code,
                           const Requantiser& requantiser) {
  const int64_t last = (axis.pixels - 1) * one;
  int64_t position = requantiser.scale(code * one, axis.reach, 6) + last / 2;
  if (command.clamps) {
    position = std::clamp<int64_t>(position, 0, last);
  }
  if (!command.interpolates) {
    position = requantiser.shift(position, SampleCommand::fraction_bits) * one;
  }
  const int64_t pixel = position >> SampleCommand::fraction_bits;
  const int64_t fraction = position & (one - 1);
  return {{{pixel, one - fraction}, {pixel + 1, fraction}}};
}

}  // namespace

void gather(const GatherCommand& command, const Lanes& input, const Lanes& indices, Lanes& output,
            const Config& config) {
  const Requantiser requantiser(config);
  const bool wraps = config.fault.either(no_wrap, true, false);
  const int64_t inner = command.inner;
  for (int64_t row = 0; row < int64_t{command.outer} * command.count; ++row) {
    const int64_t block = row / command.count * command.length;
    const int64_t own_row = row % command.count;
    for (int64_t lane = 0; lane < inner; ++lane) {
      int64_t index = indices[command.index_for_each_element ? row * inner + lane : own_row];
      if (index < 0) {
        index = wraps ? index + command.axis_length : 0;
      }
      if (command.first <= index && index < command.first + command.length) {
        output[row * inner + lane] =
            requantiser.scale(input[(block + index - command.first) * inner + lane], command.scale,
                              command.output.width);
      }
    }
  }
}

void sample(const SampleCommand& command, const Lanes& input, const Lanes& grid, Lanes& sums,
            const Config& config) {
  const Requantiser requantiser(config);
  const bool leaks = config.fault.either(edge_leaks, false, true);
  const int64_t columns = command.columns.pixels;
  const int64_t channels = command.channels;
  for (int64_t point = 0; point < command.points; ++point) {
    const auto across = taps_at(command, command.columns, grid[2 * point], requantiser);
    for (const Tap& y : taps_at(command, command.rows, grid[2 * point + 1], requantiser)) {
      const int64_t row = y.pixel - command.first_row;
      for (const Tap& x : across) {
        const int64_t column = leaks && x.pixel == columns ? columns - 1 : x.pixel;
        if (row < 0 || row >= command.band_rows || column < 0 || column >= columns) {
          continue;
        }
        const int64_t* pixel = &input[(row * columns + column) * channels];
        for (int64_t channel = 0; channel < channels; ++channel) {
          sums[point * channels + channel] += pixel[channel] * y.weight * x.weight;
        }
      }
    }
  }
}

}  // namespace opsweep::bpu
