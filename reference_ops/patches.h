#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/ops/window.h"
#include "core/vector_path.h"
#include "reference_ops/integer_products.h"

namespace opsweep {

/// A run of a convolution's output positions in one image and group, as a matrix.
template <class T>
struct Patches {
  /// A row for each position: the inputs under the kernel in the weights' order, with zeros for
  /// padding, and then `spare` ones.
  Rows<T> rows;
  int64_t first_filter = 0;
  int64_t filters = 0;
  int64_t first_output = 0;
  int64_t positions = 0;

  /// Where the run starts in the output, for one of the group's filters.
  int64_t output_index(int64_t filter) const { return first_output + filter * positions; }
};

/// Successive positions at which one tap reads one line of an input plane.
struct TapRun {
  /// In a matrix [taps][positions].
  int64_t cell;
  int64_t source;
  int64_t length;
};

/// All that lies on the input, for the positions [first, first + count).
std::vector<TapRun> tap_runs(const Window& window, int64_t first, int64_t count);

/// Cuts a convolution into matrices of bounded size, of its inputs less `zero`.
template <class T, class Source, class Multiply>
void for_each_patches(const NodeView& node, int64_t spare, const Source* input, T zero,
                      Multiply multiply) {
  constexpr int64_t elements_at_once = 1 << 16;
  const Window window = window_of(node);
  const int64_t groups = node.integer("group");
  const int64_t slabs = node.shape(0)[0] * groups;
  const int64_t channels = node.shape(1)[1];
  const int64_t plane = element_count(along(window, &WindowAxis::input));
  const int64_t taps = element_count(along(window, &WindowAxis::kernel));
  const int64_t width = channels * taps + spare;
  Patches<T> patches{.filters = node.shape(1)[0] / groups,
                     .positions = element_count(along(window, &WindowAxis::output))};
  // The weights are read again for each run, so many filters call for long runs.
  const int64_t step =
      std::clamp(elements_at_once / std::max<int64_t>(width, 1) / 32 * 32,
                 std::clamp<int64_t>(patches.filters / 32 * 32, 32, 224), int64_t{480});
  std::vector<T> cells;
  for (int64_t first = 0; first < patches.positions; first += step) {
    const int64_t count = std::min(step, patches.positions - first);
    const std::vector<TapRun> runs = tap_runs(window, first, count);
    const auto add_length = [](int64_t sum, const TapRun& run) { return sum + run.length; };
    if (std::accumulate(runs.begin(), runs.end(), int64_t{0}, add_length) < taps * count) {
      cells.clear();  // The padding needs zeros.
    }
    cells.resize(width * count);
    std::fill(cells.end() - spare * count, cells.end(), 1);
    patches.rows = {cells.data(), count, width, true};
    for (int64_t slab = 0; slab < slabs; ++slab) {
      vectorised([&] {
        const int64_t stride = window.back().stride;
        const T offset = zero;
        for (int64_t channel = 0; channel < channels; ++channel) {
          for (const auto [cell, source, length] : runs) {
            const Source* from = input + (slab * channels + channel) * plane + source;
            T* __restrict to = cells.data() + channel * taps * count + cell;
            for (int64_t i = 0; stride == 1 && i < length; ++i) {
              to[i] = from[i] - offset;
            }
            for (int64_t i = 0; stride != 1 && i < length; ++i) {
              to[i] = from[i * stride] - offset;
            }
          }
        }
      });
      patches.first_filter = slab % groups * patches.filters;
      patches.first_output = slab * patches.filters * patches.positions + first;
      multiply(patches);
    }
  }
}

}  // namespace opsweep
