#include "core/sparse.h"

#include <algorithm>

#include "core/error.h"

namespace opsweep {
namespace {

std::vector<int64_t> sparse_offsets(const Tensor& indices, int64_t count, const Shape& shape) {
  if (indices.dtype() != DType::int64 ||
      (indices.shape() != Shape{count} && indices.shape() != Shape{count, std::ssize(shape)})) {
    throw InputError("its indices are {0}, not int64 {1} or {1}x{2}", to_string(indices.type()),
                     count, shape.size());
  }
  const Shape sizes = indices.shape().size() == 1 ? Shape{element_count(shape)} : shape;
  std::vector<int64_t> offsets(count);
  int64_t at = 0;
  for (int64_t& offset : offsets) {
    for (const int64_t size : sizes) {
      const int64_t index = indices.integer(at++);
      if (index < 0 || index >= size) {
        throw InputError("its index {} is outside [0, {})", index, size);
      }
      offset = offset * size + index;
    }
  }
  std::vector<int64_t> sorted = offsets;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw InputError("it has two values for the element [{}]",
                     fmt::join(unravel(*twice, shape), ", "));
  }
  return offsets;
}

}  // namespace

Tensor densified(const Tensor& values, const Tensor& indices, const Shape& shape) {
  if (values.shape().size() != 1) {
    throw InputError("its values have rank {}, not 1", values.shape().size());
  }
  const TensorType type{values.dtype(), shape};
  if (type.bytes() > most_sparse_bytes) {
    throw InputError("{} would take {} bytes, above the limit of {}", to_string(type), type.bytes(),
                     most_sparse_bytes);
  }
  const std::vector<int64_t> offsets = sparse_offsets(indices, values.size(), shape);
  Tensor dense(type);
  for (int64_t i = 0; i < values.size(); ++i) {
    dense.copy_element(offsets[i], values, i);
  }
  return dense;
}

}  // namespace opsweep
