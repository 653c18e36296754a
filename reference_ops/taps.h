#pragma once

#include <vector>

#include "core/ops/window.h"

namespace opsweep {

/// Marks in a list of taps: in the declared padding, or past it (which ceil_mode allows).
constexpr int64_t padding_tap = -1;
constexpr int64_t overhanging_tap = -2;

/// For one output position, the offset in an input plane under each tap, both in row-major order.
std::vector<int64_t> taps_at(const Window& window, int64_t position);

/// What an average divides by.
int64_t averaged_count(const std::vector<int64_t>& taps, bool include_padding);

/// Calls `reduce(output index, offset of the input plane, taps)` for each element of a pool's
/// output.
template <class Reduce>
void for_each_window(const NodeView& node, Reduce reduce) {
  const Window window = window_of(node);
  const int64_t planes = element_count(node.shape(0), 0, 2);
  const int64_t plane = element_count(along(window, &WindowAxis::input));
  const int64_t positions = element_count(along(window, &WindowAxis::output));
  // Neighbouring windows share their inputs, so each plane gets many of them in a row.
  const int64_t kernel = element_count(along(window, &WindowAxis::kernel));
  const int64_t at_once = std::max<int64_t>(4096 / std::max<int64_t>(kernel, 1), 1);
  std::vector<std::vector<int64_t>> taps;
  for (int64_t first = 0; first < positions; first += at_once) {
    taps.clear();
    for (int64_t position = first; position < std::min(first + at_once, positions); ++position) {
      taps.push_back(taps_at(window, position));
    }
    for (int64_t i = 0; i < planes; ++i) {
      for (int64_t j = 0; j < std::ssize(taps); ++j) {
        reduce(i * positions + first + j, i * plane, taps[j]);
      }
    }
  }
}

}  // namespace opsweep
