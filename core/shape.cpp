#include "core/shape.h"

#include <algorithm>

#include "core/error.h"

namespace opsweep {

int64_t element_count(std::span<const int64_t> shape) {
  // Zeros are left out of the checked product, so that any part of a valid shape is valid too.
  int64_t product = 1;
  bool empty = false;
  for (const int64_t size : shape) {
    if (size < 0) {
      throw InputError("shape {} has a negative dimension", fmt::join(shape, "x"));
    }
    empty = empty || size == 0;
    if (__builtin_mul_overflow(product, std::max<int64_t>(size, 1), &product) ||
        product > max_elements) {
      throw InputError("shape {} has more than 2^48 elements", fmt::join(shape, "x"));
    }
  }
  return empty ? 0 : product;
}

int64_t element_count(const Shape& shape, size_t first, size_t last) {
  return element_count(std::span(shape).subspan(first, last - first));
}

AxisSplit split_around(const Shape& shape, size_t first, size_t last) {
  return {element_count(shape, 0, first), element_count(shape, first, last),
          element_count(shape, last, shape.size())};
}

std::vector<int64_t> row_major_strides(const Shape& shape) {
  std::vector<int64_t> strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return strides;
}

Shape padded_to_rank(const Shape& shape, size_t rank) {
  Shape padded(rank - shape.size(), 1);
  padded.insert(padded.end(), shape.begin(), shape.end());
  return padded;
}

std::optional<Shape> broadcast(const Shape& a, const Shape& b) {
  const size_t rank = std::max(a.size(), b.size());
  Shape result = padded_to_rank(a, rank);
  const Shape other = padded_to_rank(b, rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (result[axis] == 1) {
      result[axis] = other[axis];
    } else if (other[axis] != 1 && other[axis] != result[axis]) {
      return std::nullopt;
    }
  }
  return result;
}

std::vector<int64_t> broadcast_strides(const Shape& from, const Shape& to) {
  const Shape padded = padded_to_rank(from, to.size());
  std::vector<int64_t> strides = row_major_strides(padded);
  for (size_t axis = 0; axis < to.size(); ++axis) {
    strides[axis] = padded[axis] == 1 ? 0 : strides[axis];
  }
  return strides;
}

std::string to_string(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

bool advance(std::vector<int64_t>& index, const Shape& shape) {
  for (size_t axis = shape.size(); axis-- > 0;) {
    if (++index[axis] < shape[axis]) {
      return true;
    }
    index[axis] = 0;
  }
  return false;
}

std::vector<int64_t> unravel(int64_t flat, const Shape& shape) {
  std::vector<int64_t> index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    index[axis] = flat % shape[axis];
    flat /= shape[axis];
  }
  return index;
}

}  // namespace opsweep
