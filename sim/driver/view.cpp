#include "sim/driver/view.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace opsweep::sim {
namespace {

/// Calls `copy(offset in the tensor, address, bytes)` for each contiguous run of a view.
template <class Copy>
void for_each_run(const View& whole, Copy copy) {
  View view = whole.merged();
  int64_t run = view.width;
  if (view.rank() > 0 && view.strides.back() == view.width) {
    run *= view.shape.back();
    view = view.without_axis(view.rank() - 1);
  }
  StridedWalk addresses(view.shape, view.strides, view.address);
  const int64_t total = whole.bytes();
  for (int64_t offset = 0; offset < total; offset += run) {
    copy(offset, addresses.next(), run);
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

void scatter(const Tensor& tensor, const View& view, std::span<std::byte> dram) {
  const auto* from = tensor.data<std::byte>();
  for_each_run(view, [&](int64_t offset, int64_t address, int64_t bytes) {
    std::memcpy(&dram[address], from + offset, bytes);
  });
}

void gather(std::span<const std::byte> dram, const View& view, Tensor& tensor) {
  auto* to = tensor.data<std::byte>();
  for_each_run(view, [&](int64_t offset, int64_t address, int64_t bytes) {
    std::memcpy(to + offset, &dram[address], bytes);
  });
}

}  // namespace opsweep::sim
