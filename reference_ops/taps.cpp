#include "reference_ops/taps.h"

#include <algorithm>

namespace opsweep {

std::vector<int64_t> taps_at(const Window& window, int64_t position) {
  const std::vector<int64_t> index = unravel(position, along(window, &WindowAxis::output));
  std::vector<int64_t> taps{0};
  for (size_t i = 0; i < window.size(); ++i) {
    const WindowAxis& axis = window[i];
    std::vector<int64_t> extended;
    extended.reserve(taps.size() * axis.kernel);
    for (const int64_t outer : taps) {
      for (int64_t tap = 0; tap < axis.kernel; ++tap) {
        const int64_t source = axis.source(index[i], tap);
        if (outer == overhanging_tap || source >= axis.input + axis.pad_end) {
          extended.push_back(overhanging_tap);
        } else if (outer == padding_tap || source < 0 || source >= axis.input) {
          extended.push_back(padding_tap);
        } else {
          extended.push_back(outer * axis.input + source);
        }
      }
    }
    taps = std::move(extended);
  }
  return taps;
}

int64_t averaged_count(const std::vector<int64_t>& taps, bool include_padding) {
  const int64_t least = include_padding ? padding_tap : 0;
  return std::ranges::count_if(taps, [&](int64_t tap) { return tap >= least; });
}

}  // namespace opsweep
