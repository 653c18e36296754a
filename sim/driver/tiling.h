#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "core/ops/window.h"
#include "sim/driver/view.h"

namespace opsweep::sim {

using Fits = std::function<bool(const Shape&)>;

/// For naming a shape's axes: `const auto [rows, columns] = sizes_of<2>(shape);`
template <size_t rank>
std::array<int64_t, rank> sizes_of(const Shape& shape) {
  std::array<int64_t, rank> sizes{};
  std::ranges::copy_n(shape.begin(), rank, sizes.begin());
  return sizes;
}

/// The tile size that fits after cutting outer axes first, so runs in DRAM stay long. The cut axis
/// gets near-equal parts. Throws if even one element does not fit.
Shape fit_outer_first(const Shape& extent, const Fits& fits);

/// The tile size that fits after halving the longest axis again and again.
Shape fit_evenly(const Shape& extent, const Fits& fits);

/// The tiles that cover `extent`, in row-major order.
std::vector<Tile> tiles_of(const Shape& extent, const Shape& size);

/// The part of an input axis that some consecutive outputs read.
struct InputSpan : Span {
  /// How far before `start` the first window begins.
  int64_t lead = 0;
};

InputSpan input_span(const WindowAxis& axis, Span outputs);

/// The most that any `outputs` consecutive outputs read.
int64_t longest_input_span(const WindowAxis& axis, int64_t outputs);

}  // namespace opsweep::sim
