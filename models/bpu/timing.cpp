#include "models/bpu/timing.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/shape.h"
#include "models/bpu/hw/cores.h"

namespace opsweep::bpu {
namespace {

int64_t iterations_of(const auto& command) {
  return std::accumulate(command.counts.begin(), command.counts.end(), int64_t{1},
                         std::multiplies());
}

/// The array keeps only sums, so each step reads its operands from SRAM. A weight serves a block of
/// pixels, and an input the block's output channels of its own group. With few filters in a group,
/// as in a depthwise convolution, an input serves few, and SRAM sets the pace.
sim::Work convolving(const ConvCommand& c, const Config& config) {
  const int64_t pixel_blocks = c.images * ceil_div(c.rows.outputs, config.array_rows) *
                               ceil_div(c.columns.outputs, config.array_columns);
  const int64_t terms = kernel_taps(c) * c.channels;
  const int64_t filters = int64_t{c.groups} * c.filters;
  const int64_t inputs =
      output_pixels(c) * terms * c.groups * ceil_div(c.filters, config.array_outputs);
  const int64_t weights = pixel_blocks * terms * filters;
  const int64_t sum_bytes = c.output_width + c.residual_width + (c.continues ? sizeof(int64_t) : 0);
  return {conv_cycles(c, config), inputs * c.input_width + weights * c.weight_width +
                                      output_pixels(c) * filters * sum_bytes};
}

/// So many bytes pass through a unit's lanes, and so many more cross its ports.
sim::Work streaming(int64_t bytes, int64_t other_bytes, const Config& config) {
  return {ceil_div(bytes, config.vector_bytes), bytes + other_bytes};
}

sim::Work pooling(const sim::Descriptor& descriptor, const Config& config) {
  if (descriptor.opcode == ReduceCommand::opcode) {
    const auto c = descriptor.as<ReduceCommand>();
    const int64_t results = int64_t{c.outer} * c.inner;
    return streaming(results * c.length * c.input.width,
                     results * (c.partial.width + c.output.width), config);
  }
  if (descriptor.opcode == RankCommand::opcode) {
    const auto c = descriptor.as<RankCommand>();
    constexpr int64_t key_bytes = 4;
    const auto comparisons = static_cast<int64_t>(std::bit_width(c.count));
    return streaming(int64_t{c.lanes} * (c.length + c.kept) * key_bytes * comparisons,
                     int64_t{c.lanes} * c.count * c.output.width, config);
  }
  const auto c = descriptor.as<PoolCommand>();
  const int64_t results = int64_t{c.images} * c.rows.outputs * c.columns.outputs * c.channels;
  return streaming(results * c.rows.kernel * c.columns.kernel * c.input.width,
                   results * c.output.width, config);
}

/// The widest of an element's operands sets the pace.
sim::Work mapping(int64_t elements, std::initializer_list<Operand> operands, const Config& config) {
  int64_t widest = 0;
  int64_t all = 0;
  for (const Operand operand : operands) {
    widest = std::max<int64_t>(widest, operand.width);
    all += operand.width;
  }
  return streaming(elements * widest, elements * (all - widest), config);
}

/// A blend reads four inputs. An index costs a cycle, since the reads that it starts are not
/// adjacent.
sim::Work rearranging(const sim::Descriptor& descriptor, const Config& config) {
  if (descriptor.opcode == PermuteCommand::opcode) {
    const auto c = descriptor.as<PermuteCommand>();
    return mapping(iterations_of(c), {c.input, c.output}, config);
  }
  if (descriptor.opcode == GatherCommand::opcode) {
    const auto c = descriptor.as<GatherCommand>();
    const int64_t results = int64_t{c.outer} * c.count * c.inner;
    const int64_t indices = c.index_for_each_element ? results : int64_t{c.outer} * c.count;
    sim::Work work = streaming(results * c.output.width,
                               results * c.input.width + indices * c.indices.width, config);
    work.cycles += indices;
    return work;
  }
  if (descriptor.opcode == SampleCommand::opcode) {
    const auto c = descriptor.as<SampleCommand>();
    const int64_t results = int64_t{c.points} * c.channels;
    sim::Work work = streaming(
        results * c.input.width * (c.interpolates ? 4 : 1),
        results * (c.partial.width + c.output.width) + int64_t{c.points} * 2 * c.grid.width,
        config);
    work.cycles += c.points;
    return work;
  }
  const auto c = descriptor.as<ResizeCommand>();
  const int64_t bytes =
      int64_t{c.images} * c.rows.outputs * c.columns.outputs * c.channels * c.output.width;
  return streaming(bytes * (c.interpolates ? 4 : 1), bytes, config);
}

sim::Work after_pipeline(const sim::Descriptor& descriptor, const Config& config) {
  switch (descriptor.queue) {
    case conv_queue:
      return convolving(descriptor.as<ConvCommand>(), config);
    case pool_queue:
      return pooling(descriptor, config);
    case elementwise_queue: {
      const auto c = descriptor.as<ElementwiseCommand>();
      return mapping(iterations_of(c), {c.a, c.b, c.output}, config);
    }
    case lut_queue: {
      const auto c = descriptor.as<LutCommand>();
      return {lut_cycles(c, config), int64_t{c.count} * (c.input.width + c.output.width) +
                                         c.knots * int64_t{sizeof(int32_t)}};
    }
    default:
      return rearranging(descriptor, config);
  }
}

}  // namespace

sim::Work work_of(const sim::Descriptor& descriptor, const Config& config) {
  sim::Work work = after_pipeline(descriptor, config);
  work.cycles += config.pipeline_cycles;
  return work;
}

}  // namespace opsweep::bpu
