#include "sim/driver/view.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace opsweep::sim {
namespace {

/// One side of a copy of rows of runs.
template <class Byte>
struct Side {
  Byte* first;
  int64_t row_step;
  int64_t step;
};

/// For a short run, `bytes` is a constant, so that the copy needs no call.
template <class Size>
void copy_plane(Side<const std::byte> from, Side<std::byte> to, int64_t rows, int64_t columns,
                Size bytes) {
  if (columns < 16 && rows > columns) {
    std::swap(rows, columns);
    std::swap(from.row_step, from.step);
    std::swap(to.row_step, to.step);
  }
  for (int64_t row = 0; row < rows; ++row) {
    const std::byte* source = from.first + row * from.row_step;
    std::byte* target = to.first + row * to.row_step;
#pragma GCC unroll 4
    for (int64_t column = 0; column < columns; ++column) {
      std::memcpy(target + column * to.step, source + column * from.step, bytes);
    }
  }
}

template <class Dense, class Memory>
void copy_runs(Dense* dense, const View& whole, Memory* memory) {
  View view = whole.merged();
  int64_t run = view.width;
  if (view.rank() > 0 && view.strides.back() == view.width) {
    run *= view.shape.back();
    view = view.without_axis(view.rank() - 1);
  }
  view = view.with_rank(2);
  const size_t outer = view.rank() - 2;
  const int64_t rows = view.shape[outer];
  const int64_t columns = view.shape[outer + 1];
  view.shape.resize(outer);
  StridedWalk planes(view.shape, view.strides, view.address);
  const auto walk = [&](auto bytes) {
    for (int64_t done = 0, total = whole.bytes(); done < total; done += rows * columns * run) {
      const Side<Dense> packed{dense + done, columns * run, run};
      const Side<Memory> spread{memory + planes.next(), view.strides[outer], view.strides.back()};
      if constexpr (std::is_const_v<Dense>) {
        copy_plane(packed, spread, rows, columns, bytes);
      } else {
        copy_plane(spread, packed, rows, columns, bytes);
      }
    }
  };
  if (run == 1) {
    walk(std::integral_constant<int64_t, 1>());
  } else if (run == 2) {
    walk(std::integral_constant<int64_t, 2>());
  } else if (run == 4) {
    walk(std::integral_constant<int64_t, 4>());
  } else {
    walk(run);
  }
}

}  // namespace

AxisOrder row_major(size_t rank) {
  AxisOrder order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

View View::dense(int64_t address, int width, const Shape& shape, const AxisOrder& order) {
  View view{address, width, shape, std::vector<int64_t>(shape.size())};
  int64_t stride = width;
  for (size_t i = order.size(); i-- > 0;) {
    view.strides[order[i]] = stride;
    stride *= shape[order[i]];
  }
  return view;
}

Range View::range() const {
  Range range{address, address + width};
  for (size_t axis = 0; axis < rank(); ++axis) {
    const int64_t reach = (shape[axis] - 1) * strides[axis];
    range.begin += std::min<int64_t>(reach, 0);
    range.end += std::max<int64_t>(reach, 0);
  }
  return range;
}

AxisOrder View::memory_order() const {
  AxisOrder order = row_major(rank());
  std::ranges::stable_sort(order, std::greater(),
                           [&](size_t axis) { return std::abs(strides[axis]); });
  return order;
}

View View::permuted(const AxisOrder& order) const {
  View view{address, width};
  for (const size_t axis : order) {
    view.shape.push_back(shape[axis]);
    view.strides.push_back(strides[axis]);
  }
  return view;
}

View View::sliced(size_t axis, int64_t start, int64_t count, int64_t step) const {
  View view = *this;
  view.address += start * strides[axis];
  view.shape[axis] = count;
  view.strides[axis] *= step;
  return view;
}

Tile Tile::of(std::initializer_list<Span> spans) {
  Tile tile;
  for (const Span& span : spans) {
    tile.start.push_back(span.start);
    tile.size.push_back(span.size);
  }
  return tile;
}

View View::tile(const Tile& tile) const {
  return {std::inner_product(strides.begin(), strides.end(), tile.start.begin(), address), width,
          tile.size, strides};
}

View View::with_axis(size_t axis, int64_t count) const {
  View view = *this;
  view.shape.insert(view.shape.begin() + static_cast<ptrdiff_t>(axis), count);
  view.strides.insert(view.strides.begin() + static_cast<ptrdiff_t>(axis), 0);
  return view;
}

View View::without_axis(size_t axis, int64_t index) const {
  View view = sliced(axis, index, 1);
  view.shape.erase(view.shape.begin() + static_cast<ptrdiff_t>(axis));
  view.strides.erase(view.strides.begin() + static_cast<ptrdiff_t>(axis));
  return view;
}

View View::split(size_t axis, int64_t outer) const {
  View view = with_axis(axis, outer);
  view.shape[axis + 1] /= outer;
  view.strides[axis] = view.shape[axis + 1] * strides[axis];
  return view;
}

View View::with_rank(size_t rank) const {
  return this->rank() >= rank ? *this : with_axis(0).with_rank(rank);
}

View View::broadcast_to(const Shape& wider) const {
  View view = with_rank(wider.size());
  for (size_t axis = 0; axis < wider.size(); ++axis) {
    view.strides[axis] = view.shape[axis] == wider[axis] ? view.strides[axis] : 0;
  }
  view.shape = wider;
  return view;
}

View View::merged() const {
  View view{address, width};
  view.shape.reserve(rank());
  view.strides.reserve(rank());
  for (size_t axis = 0; axis < rank(); ++axis) {
    if (shape[axis] == 1) {
      continue;
    }
    if (view.rank() > 0 && view.strides.back() == shape[axis] * strides[axis]) {
      view.shape.back() *= shape[axis];
      view.strides.back() = strides[axis];
    } else {
      view.shape.push_back(shape[axis]);
      view.strides.push_back(strides[axis]);
    }
  }
  return view;
}

void scatter(const std::byte* dense, const View& view, std::byte* memory) {
  copy_runs(dense, view, memory);
}

void gather(const std::byte* memory, const View& view, std::byte* dense) {
  copy_runs(dense, view, memory);
}

}  // namespace opsweep::sim
