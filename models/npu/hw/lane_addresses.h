#pragma once

#include <vector>

#include "models/npu/hw/elements.h"

// The vector unit's address generator.

namespace opsweep::npu {

int64_t iterations(const VectorCommand& command, size_t first_level, size_t last_level);

/// The offsets that some of a command's loops give a stream, in order.
std::vector<int32_t> offsets_of(const VectorCommand& command, size_t stream, size_t first_level,
                                size_t last_level);

template <class Element>
int64_t word_at(const std::byte* array, int64_t index, int64_t zero_point) {
  const auto element = element_at<Element>(array, index);
  if constexpr (is_real<Element>) {
    return std::bit_cast<int64_t>(static_cast<double>(element));
  } else {
    return element - zero_point;
  }
}

/// Where a stream's elements lie for the lanes: in runs of `length` consecutive ones.
struct LaneRuns {
  explicit LaneRuns(size_t whole) : length(whole), starts{0} {}
  LaneRuns(const VectorCommand& command, size_t stream);

  template <class Element>
  void load(const std::byte* array, int64_t zero_point, size_t first, size_t count,
            int64_t* __restrict words) const {
    if (length == 1) {
      for (size_t i = 0; i < count; ++i) {
        words[i] = word_at<Element>(array, starts[first + i], zero_point);
      }
      return;
    }
    for (size_t run = first / length, skipped = first % length; count > 0; ++run, skipped = 0) {
      const size_t taken = std::min(length - skipped, count);
      const std::byte* elements = array + (starts[run] + skipped) * sizeof(Element);
      for (size_t i = 0; i < taken; ++i) {
        words[i] = word_at<Element>(elements, i, zero_point);
      }
      words += taken;
      count -= taken;
    }
  }

  size_t length = 1;
  std::vector<int32_t> starts;
};

}  // namespace opsweep::npu
