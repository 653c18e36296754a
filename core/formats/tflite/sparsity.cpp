// A sparse tensor is a tree with a level for each axis, and then one for each axis of a block. A
// dense level has every child. A compressed one lists, for each parent, the children that it has.
// The stored values are the leaves, in order.

#include "core/formats/tflite/sparsity.h"

#include <algorithm>
#include <numeric>

#include "core/formats/tflite/schema.h"
#include "core/packing.h"
#include "core/sparse.h"

namespace opsweep::tflite {
namespace {

using Numbers = std::vector<int64_t>;

constexpr size_t most_levels = 128;

void require_fit(bool condition) {
  if (!condition) {
    throw InputError("its sparsity does not fit its shape and its data");
  }
}

template <class Stored>
Numbers numbers_at(const Table& table, int slot, size_t most = SIZE_MAX) {
  const std::vector<Stored> stored = table.scalars<Stored>(slot, most);
  return {stored.begin(), stored.end()};
}

/// The list that follows the field which tells its type.
Numbers index_list(const Table& level, int type_slot) {
  enum Width { of_int32 = 1, of_uint16, of_uint8 };
  const Table list = level.table(type_slot + 1);
  switch (level.scalar<uint8_t>(type_slot)) {
    case of_uint16:
      return numbers_at<uint16_t>(list, 0);
    case of_uint8:
      return numbers_at<uint8_t>(list, 0);
    default:
      return numbers_at<int32_t>(list, 0);
  }
}

struct LevelExtent {
  int64_t size;
  /// Elements of the dense tensor from one child to the next.
  int64_t stride;
};

/// In the order of traversal.
std::vector<LevelExtent> extents_of(const Table& sparsity, const std::vector<Table>& levels,
                                    const Shape& shape) {
  const Numbers order = numbers_at<int32_t>(sparsity, slot::traversal_order, most_levels);
  const Numbers blocked = numbers_at<int32_t>(sparsity, slot::block_map, most_levels);
  Numbers all(shape.size() + blocked.size());
  std::iota(all.begin(), all.end(), 0);
  require_fit(levels.size() == all.size() && std::ranges::is_permutation(order, all));
  const Shape strides = row_major_strides(shape);
  std::vector<LevelExtent> by_axis;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    by_axis.push_back({shape[axis], strides[axis]});
  }
  for (const int64_t axis : blocked) {
    const auto place = std::ranges::find(order, std::ssize(by_axis)) - order.begin();
    const int64_t size = levels[place].scalar<int32_t>(slot::dense_size);
    require_fit(0 <= axis && axis < std::ssize(shape) && size > 0 &&
                by_axis[axis].size % size == 0);
    by_axis.push_back({size, by_axis[axis].stride});
    by_axis[axis] = {by_axis[axis].size / size, by_axis[axis].stride * size};
  }
  std::vector<LevelExtent> extents;
  for (const int64_t axis : order) {
    extents.push_back(by_axis[axis]);
  }
  return extents;
}

/// The offsets of a level's nodes in the dense tensor, from those of their parents.
Numbers children_of(const Numbers& parents, const Table& level, const LevelExtent& extent) {
  const bool is_dense = level.scalar<int8_t>(slot::level_format) == 0;
  const Numbers segments = is_dense ? Numbers() : index_list(level, slot::segments_type);
  const Numbers indices = is_dense ? Numbers() : index_list(level, slot::indices_type);
  require_fit(is_dense ||
              (segments.size() == parents.size() + 1 && segments[0] == 0 &&
               std::ranges::is_sorted(segments) && segments.back() <= std::ssize(indices)));
  Numbers children;
  for (size_t parent = 0; parent < parents.size(); ++parent) {
    const int64_t first = is_dense ? 0 : segments[parent];
    const int64_t last = is_dense ? extent.size : segments[parent + 1];
    for (int64_t i = first; i < last; ++i) {
      const int64_t index = is_dense ? i : indices[i];
      require_fit(0 <= index && index < extent.size);
      children.push_back(parents[parent] + index * extent.stride);
    }
  }
  return children;
}

}  // namespace

Tensor dense_tensor(const Table& sparsity, const TensorType& type, std::string_view bytes) {
  // An offset takes eight bytes, and there may be one for each element.
  if (type.elements() > most_sparse_bytes / 8) {
    throw InputError("it has more than the {} elements that a sparse tensor may have",
                     most_sparse_bytes / 8);
  }
  const std::vector<Table> levels = sparsity.tables(slot::levels);
  const std::vector<LevelExtent> extents = extents_of(sparsity, levels, type.shape);
  Numbers offsets{0};
  for (size_t i = 0; i < levels.size(); ++i) {
    offsets = children_of(offsets, levels[i], extents[i]);
    require_fit(std::ssize(offsets) <= std::max<int64_t>(type.elements(), 1));
  }
  const Tensor values = unpacked({type.dtype, {std::ssize(offsets)}}, bytes);
  return densified(values, Tensor::of_list(offsets), type.shape).viewed_as(type);
}

}  // namespace opsweep::tflite
