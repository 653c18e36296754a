#pragma once

#include <algorithm>
#include <vector>

#include "reference_ops/taps.h"

namespace opsweep {

/// A run of a convolution's output positions in one image and group, as a matrix.
template <class T>
struct Patches {
  /// A row for each position: the inputs under the kernel in the weights' order, with zeros for
  /// padding, and then `spare` unset columns.
  std::vector<T> rows;
  int64_t count = 0;
  int64_t first_filter = 0;
  int64_t filters = 0;
  int64_t first_output = 0;
  int64_t positions = 0;

  /// Where a row's product with one of the group's filters goes in the output.
  int64_t output_index(int64_t row, int64_t filter) const {
    return first_output + filter * positions + row;
  }
};

/// Cuts a convolution into matrices of bounded size.
template <class T, class Multiply>
void for_each_patches(const NodeView& node, int64_t spare, const T* input, Multiply multiply) {
  constexpr int64_t elements_at_once = 1 << 18;
  const Window window = window_of(node);
  const int64_t groups = node.integer("group");
  const int64_t channels = node.shape(1)[1];
  const int64_t plane = element_count(along(window, &WindowAxis::input));
  const int64_t width = node.op().terms(node) + spare;
  Patches<T> patches{.filters = node.shape(1)[0] / groups,
                     .positions = element_count(along(window, &WindowAxis::output))};
  const int64_t step =
      std::clamp<int64_t>(elements_at_once / std::max(width, patches.filters), 128, 1024);
  for (int64_t first = 0; first < patches.positions; first += step) {
    patches.count = std::min(step, patches.positions - first);
    patches.rows.resize(patches.count * width);
    std::vector<std::vector<int64_t>> taps;
    for (int64_t row = 0; row < patches.count; ++row) {
      taps.push_back(taps_at(window, first + row));
    }
    for (int64_t slab = 0; slab < node.shape(0)[0] * groups; ++slab) {
      for (int64_t row = 0; row < patches.count; ++row) {
        T* cell = patches.rows.data() + row * width;
        const int64_t kernel = std::ssize(taps[row]);
        for (int64_t i = 0; i < kernel; ++i) {
          const int64_t tap = taps[row][i];
          const T* source = input + slab * channels * plane + std::max<int64_t>(tap, 0);
          for (int64_t channel = 0; channel < channels; ++channel) {
            cell[channel * kernel + i] = tap < 0 ? T{} : source[channel * plane];
          }
        }
      }
      patches.first_filter = slab % groups * patches.filters;
      patches.first_output = slab * patches.filters * patches.positions + first;
      multiply(patches);
    }
  }
}

}  // namespace opsweep
