#include "sim/driver/tiling.h"

#include <algorithm>

namespace opsweep::sim {
namespace {

[[noreturn]] void fail_to_fit(const Shape& extent) {
  throw Error("no tile of {} fits an SRAM buffer", to_string(extent));
}

}  // namespace

Shape fit_outer_first(const Shape& extent, const Fits& fits) {
  Shape size = extent;
  for (size_t axis = 0; !fits(size); ++axis) {
    if (axis == size.size()) {
      fail_to_fit(extent);
    }
    int64_t low = 1;
    for (int64_t high = extent[axis]; low < high;) {
      size[axis] = (low + high + 1) / 2;
      if (fits(size)) {
        low = size[axis];
      } else {
        high = size[axis] - 1;
      }
    }
    size[axis] = ceil_div(extent[axis], ceil_div(extent[axis], low));
  }
  return size;
}

Shape fit_evenly(const Shape& extent, const Fits& fits) {
  Shape size = extent;
  while (!fits(size)) {
    if (element_count(size) == 1) {
      fail_to_fit(extent);
    }
    int64_t& longest = *std::ranges::max_element(size);
    longest = ceil_div(longest, 2);
  }
  return size;
}

std::vector<Tile> tiles_of(const Shape& extent, const Shape& size) {
  Shape counts;
  for (size_t axis = 0; axis < extent.size(); ++axis) {
    counts.push_back(extent[axis] == 0 ? 0 : ceil_div(extent[axis], size[axis]));
  }
  std::vector<Tile> tiles(element_count(counts));
  std::vector<int64_t> index(extent.size());
  for (Tile& tile : tiles) {
    for (size_t axis = 0; axis < extent.size(); ++axis) {
      tile.start.push_back(index[axis] * size[axis]);
      tile.size.push_back(std::min(size[axis], extent[axis] - tile.start[axis]));
    }
    advance(index, counts);
  }
  return tiles;
}

InputSpan input_span(const WindowAxis& axis, Span outputs) {
  const int64_t first = outputs.start * axis.stride - axis.pad_begin;
  const int64_t end = first + (outputs.size - 1) * axis.stride + axis.span();
  const int64_t start = std::max<int64_t>(first, 0);
  return {{start, std::max<int64_t>(std::min(end, axis.input) - start, 0)}, start - first};
}

int64_t longest_input_span(const WindowAxis& axis, int64_t outputs) {
  return std::min(axis.input, (outputs - 1) * axis.stride + axis.span());
}

}  // namespace opsweep::sim
