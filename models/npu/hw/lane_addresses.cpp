#include "models/npu/hw/lane_addresses.h"

namespace opsweep::npu {

int64_t iterations(const VectorCommand& command, size_t first_level, size_t last_level) {
  int64_t count = 1;
  for (size_t level = first_level; level < last_level; ++level) {
    count *= command.counts[level];
  }
  return count;
}

std::vector<int32_t> offsets_of(const VectorCommand& command, size_t stream, size_t first_level,
                                size_t last_level) {
  std::vector<int32_t> offsets(iterations(command, first_level, last_level));
  for (size_t level = last_level, done = 1; level-- > first_level && !offsets.empty();) {
    const int32_t stride = command.streams.at(stream).strides[level];
    const size_t end = done * command.counts[level];
    for (size_t i = done; i < end; ++i) {
      offsets[i] = offsets[i - done] + stride;
    }
    done = end;
  }
  return offsets;
}

LaneRuns::LaneRuns(const VectorCommand& command, size_t stream) {
  size_t outer = command.lane_levels;
  for (; outer > 0 && command.streams.at(stream).strides[outer - 1] == length; --outer) {
    length *= command.counts[outer - 1];
  }
  if (length < 8) {
    length = 1;
    outer = command.lane_levels;
  }
  starts = offsets_of(command, stream, 0, outer);
}

}  // namespace opsweep::npu
