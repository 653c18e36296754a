#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace opsweep {

using Shape = std::vector<int64_t>;

/// No tensor may hold more elements, so sizes in bytes and sums of sizes cannot overflow.
constexpr int64_t max_elements = int64_t{1} << 48;

constexpr int64_t ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
constexpr int64_t align_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

/// Throws InputError for a negative dimension or more than max_elements.
int64_t element_count(std::span<const int64_t> shape);

/// The product of dimensions [first, last).
int64_t element_count(const Shape& shape, size_t first, size_t last);

/// A tensor seen as [outer, length, inner], for work along its middle axis.
struct AxisSplit {
  int64_t outer;
  int64_t length;
  int64_t inner;
};

/// Splits a shape around its axes [first, last).
AxisSplit split_around(const Shape& shape, size_t first, size_t last);

std::vector<int64_t> row_major_strides(const Shape& shape);

/// The shape that both broadcast to under NumPy's rule, if there is one.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);

/// `shape` with leading ones added until it has `rank` dimensions.
Shape padded_to_rank(const Shape& shape, size_t rank);

/// Strides that read a row-major tensor of shape `from` as if broadcast to `to`.
std::vector<int64_t> broadcast_strides(const Shape& from, const Shape& to);

/// "1x3x224x224", or "scalar".
std::string to_string(const Shape& shape);

/// Steps `index` to the next position in row-major order; false once it wraps to the first.
bool advance(std::vector<int64_t>& index, const Shape& shape);

std::vector<int64_t> unravel(int64_t flat, const Shape& shape);

/// Visits the positions of a shape in row-major order and tracks an offset under other strides.
class StridedWalk {
 public:
  StridedWalk(Shape shape, std::vector<int64_t> strides, int64_t start = 0)
      : shape_(std::move(shape)),
        strides_(std::move(strides)),
        index_(shape_.size()),
        offset_(start) {}

  /// Returns the current offset and moves on.
  int64_t next() {
    const int64_t current = offset_;
    for (size_t axis = shape_.size(); axis-- > 0;) {
      offset_ += strides_[axis];
      if (++index_[axis] < shape_[axis]) {
        break;
      }
      offset_ -= strides_[axis] * shape_[axis];
      index_[axis] = 0;
    }
    return current;
  }

 private:
  Shape shape_;
  std::vector<int64_t> strides_;
  std::vector<int64_t> index_;
  int64_t offset_;
};

inline StridedWalk broadcast_walk(const Shape& from, const Shape& to) {
  return {to, broadcast_strides(from, to)};
}

}  // namespace opsweep
