#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "core/tensor.h"

namespace opsweep::sim {

/// An order of axes, outermost first.
using AxisOrder = std::vector<size_t>;

AxisOrder row_major(size_t rank);

struct Range {
  int64_t begin;
  int64_t end;

  int64_t size() const { return end - begin; }
};

/// Consecutive indices along one axis.
struct Span {
  int64_t start = 0;
  int64_t size = 0;
};

/// A box of elements: its first index and its size along each axis.
struct Tile {
  std::vector<int64_t> start;
  Shape size;

  static Tile of(std::initializer_list<Span> spans);
  /// For naming its axes: `const auto [images, rows, columns] = tile.spans<3>();`
  template <size_t rank>
  std::array<Span, rank> spans() const {
    std::array<Span, rank> axes;
    for (size_t axis = 0; axis < rank; ++axis) {
      axes[axis] = {start.at(axis), size.at(axis)};
    }
    return axes;
  }
};

/// A strided array in DRAM. Strides are in bytes, and may be zero or negative.
struct View {
  int64_t address = 0;
  int width = 1;
  Shape shape;
  std::vector<int64_t> strides;

  /// A dense array whose axes lie in memory in the given order.
  static View dense(int64_t address, int width, const Shape& shape, const AxisOrder& order);

  size_t rank() const { return shape.size(); }
  int64_t bytes() const { return element_count(shape) * width; }
  /// The addresses between which its elements lie.
  Range range() const;

  /// The axes from the largest stride to the smallest.
  AxisOrder memory_order() const;

  View permuted(const AxisOrder& order) const;
  View sliced(size_t axis, int64_t start, int64_t count, int64_t step = 1) const;
  View sliced(size_t axis, Span span) const { return sliced(axis, span.start, span.size); }
  View tile(const Tile& tile) const;
  /// With a new axis of `count` repeats before `axis`.
  View with_axis(size_t axis, int64_t count = 1) const;
  /// With `axis` fixed at an index and removed.
  View without_axis(size_t axis, int64_t index = 0) const;
  /// With `axis` cut into `outer` equal parts, which become an axis before it.
  View split(size_t axis, int64_t outer) const;
  View with_rank(size_t rank) const;
  View broadcast_to(const Shape& wider) const;
  /// The same elements in the same order, with as few axes as possible.
  View merged() const;

  bool operator==(const View&) const = default;
};

/// Copies between a dense array and a view of `memory`.
void scatter(const std::byte* dense, const View& view, std::byte* memory);
void gather(const std::byte* memory, const View& view, std::byte* dense);

}  // namespace opsweep::sim
