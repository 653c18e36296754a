#include "models/npu/timing.h"

#include "models/npu/hw/block.h"
#include "models/npu/hw/lane_addresses.h"
#include "models/npu/hw/weight_decoder.h"

namespace opsweep::npu {
namespace {

/// The array reads each weight once, and each pixel's terms once for each fold of its columns.
sim::Work multiplying(const ArrayCommand& c, const Config& config) {
  const int64_t inputs =
      c.pixels() * c.terms() * c.groups * ceil_div(c.filters, config.array_columns);
  const int64_t sum_bytes = (c.resumes ? ArrayCommand::partial_sum_bytes : 0) +
                            (c.finishes ? size_of(c.output_type) : ArrayCommand::partial_sum_bytes);
  return {config.pipeline_cycles + c.groups * block_of(c).cycles(config),
          inputs * size_of(c.input_type) + weight_bytes(c) +
              c.pixels() * c.groups * c.filters * sum_bytes};
}

/// A stream is read anew at each step of the loops along which it moves.
sim::Work running_lanes(const VectorCommand& c, const Config& config) {
  const int64_t lanes = iterations(c, 0, c.lane_levels);
  const Cycles folding = iterations(c, c.lane_levels, VectorCommand::levels) *
                         ceil_div(c.step_issues, config.vector_slots);
  const Cycles ending = c.finishes ? ceil_div(c.final_issues, config.vector_slots) : 1;
  int64_t bytes = lanes * ((c.resumes ? VectorCommand::state_bytes : 0) + c.output_width);
  for (const VectorCommand::Stream& stream : c.streams) {
    int64_t read = stream.width;
    for (size_t level = 0; level < VectorCommand::levels; ++level) {
      read *= stream.strides[level] == 0 ? 1 : c.counts[level];
    }
    bytes += read;
  }
  return {config.pipeline_cycles + ceil_div(lanes, config.vector_lanes) * (folding + ending),
          bytes};
}

}  // namespace

sim::Work work_of(const sim::Descriptor& descriptor, const Config& config) {
  switch (descriptor.queue) {
    case array_queue:
      return multiplying(descriptor.as<ArrayCommand>(), config);
    case vector_queue:
      return running_lanes(descriptor.as<VectorCommand>(), config);
    default:
      return {config.pipeline_cycles +
              static_cast<Cycles>(descriptor.as<ScalarCommand>().instructions)};
  }
}

}  // namespace opsweep::npu
