#include "sim/driver/view.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace opsweep::sim {
namespace {

/// Calls `copy(offset in the dense array, address, bytes)` for each contiguous run of a view. For a
/// short run, `bytes` is a constant, so that the copy needs no call.
template <class Copy>
void for_each_run(const View& whole, Copy copy) {
  View view = whole.merged();
  int64_t run = view.width;
  if (view.rank() > 0 && view.strides.back() == view.width) {
    run *= view.shape.back();
    view = view.without_axis(view.rank() - 1);
  }
  view = view.with_rank(2);
  const size_t outer = view.rank() - 2;
  const auto walk = [copy, rows = view.shape[outer], columns = view.shape[outer + 1],
                     row_stride = view.strides[outer], stride = view.strides[outer + 1],
                     total = whole.bytes()](StridedWalk planes, auto bytes) {
    for (int64_t offset = 0; offset < total;) {
      for (int64_t row = 0, first = planes.next(); row < rows; ++row, first += row_stride) {
        for (int64_t column = 0; column < columns; ++column, offset += bytes) {
          copy(offset, first + column * stride, bytes);
        }
      }
    }
  };
  view.shape.resize(outer);
  const StridedWalk planes(view.shape, view.strides, view.address);
  if (run == 1) {
    walk(planes, std::integral_constant<int64_t, 1>());
  } else if (run == 2) {
    walk(planes, std::integral_constant<int64_t, 2>());
  } else {
    walk(planes, run);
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
    (reach < 0 ? range.begin : range.end) += reach;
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
  for_each_run(view, [=](int64_t offset, int64_t address, int64_t bytes) {
    std::memcpy(memory + address, dense + offset, bytes);
  });
}

void gather(const std::byte* memory, const View& view, std::byte* dense) {
  for_each_run(view, [=](int64_t offset, int64_t address, int64_t bytes) {
    std::memcpy(dense + offset, memory + address, bytes);
  });
}

}  // namespace opsweep::sim
