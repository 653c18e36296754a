#include "vectors/memory_image.h"

#include <array>

#include "core/error.h"

namespace opsweep {
namespace {

using Order = std::array<size_t, 4>;
constexpr Order channels_last{0, 2, 3, 1};
constexpr Order channels_first{0, 3, 1, 2};

std::vector<int64_t> in_order(const std::vector<int64_t>& values, const Order& order) {
  return {values[order[0]], values[order[1]], values[order[2]], values[order[3]]};
}

Tensor transposed(const Tensor& tensor, const Order& order) {
  Tensor result({tensor.dtype(), in_order(tensor.shape(), order)});
  StridedWalk walk(result.shape(), in_order(row_major_strides(tensor.shape()), order));
  for (int64_t i = 0; i < result.size(); ++i) {
    result.copy_element(i, tensor, walk.next());
  }
  return result;
}

int64_t used_row_bytes(const TensorType& type) {
  return (type.shape.empty() ? 1 : type.shape.back()) * size_of(type.dtype);
}

int64_t row_count(const TensorType& type) {
  return type.elements() == 0 ? 0 : type.bytes() / used_row_bytes(type);
}

}  // namespace

void MemoryLayout::check() const {
  if (word_bits < 0 || word_bits > 4096 || word_bits % 8 != 0) {
    throw InputError("a word of {} bits is not a whole number of bytes, up to 512", word_bits);
  }
  if (alignment < 1 || alignment > 4096) {
    throw InputError("an alignment of {} is not from 1 to 4096 bytes", alignment);
  }
}

Shape MemoryLayout::stored_shape(const Shape& shape) const {
  return nhwc && shape.size() == 4 ? in_order(shape, channels_last) : shape;
}

Tensor MemoryLayout::to_stored(const Tensor& tensor) const {
  return nhwc && tensor.shape().size() == 4 ? transposed(tensor, channels_last) : tensor;
}

Tensor MemoryLayout::from_stored(const Tensor& stored) const {
  return nhwc && stored.shape().size() == 4 ? transposed(stored, channels_first) : stored;
}

int64_t MemoryLayout::word_bytes(DType dtype) const {
  return word_bits > 0 ? word_bits / 8 : size_of(dtype);
}

int64_t MemoryLayout::row_bytes(const TensorType& type) const {
  return align_up(used_row_bytes(type), alignment);
}

int64_t MemoryLayout::image_bytes(const TensorType& type) const {
  return align_up(row_count(type) * row_bytes(type), word_bytes(type.dtype));
}

std::string MemoryLayout::to_image(const Tensor& tensor) const {
  const int64_t used = used_row_bytes(tensor.type());
  const int64_t stride = row_bytes(tensor.type());
  std::string image(image_bytes(tensor.type()), '\0');
  for (int64_t row = row_count(tensor.type()); row-- > 0;) {
    tensor.chars().copy(&image[row * stride], used, row * used);
  }
  return image;
}

Tensor MemoryLayout::from_image(const TensorType& type, std::string_view image) const {
  if (std::ssize(image) != image_bytes(type)) {
    throw InputError("it has {} bytes, where {} takes {}", image.size(), to_string(type),
                     image_bytes(type));
  }
  const int64_t used = used_row_bytes(type);
  const int64_t stride = row_bytes(type);
  Tensor tensor(type);
  for (int64_t row = row_count(type); row-- > 0;) {
    image.copy(tensor.data<char>() + row * used, used, row * stride);
  }
  return Tensor::of_bytes(type, tensor.chars());  // which drops the bits above a narrow element's
}

}  // namespace opsweep
