#pragma once

#include <cstdint>
#include <vector>

namespace opsweep {

/// Replaces each of `offsets` by its sums with `count` offsets along one more axis.
template <class OffsetOf>
void extend_offsets(std::vector<int64_t>& offsets, int64_t count, OffsetOf offset_of) {
  std::vector<int64_t> extended;
  extended.reserve(offsets.size() * count);
  for (const int64_t outer : offsets) {
    for (int64_t i = 0; i < count; ++i) {
      extended.push_back(outer + offset_of(i));
    }
  }
  offsets = std::move(extended);
}

}  // namespace opsweep
