#pragma once

#include "core/tensor.h"

namespace opsweep {

/// How a tensor lies in a device's memory, and so in .bin and .hex files. Little-endian.
struct MemoryLayout {
  /// Four-dimensional tensors have their second axis moved last. This applies to .npy files too.
  bool nhwc = false;
  /// Of a line of a .hex file; 0 for one element. An image is padded to a whole word.
  int64_t word_bits = 0;
  /// Each run along the innermost axis starts at a multiple of this many bytes.
  int64_t alignment = 1;

  /// Throws InputError for a value that cannot be used.
  void check() const;

  Shape stored_shape(const Shape& shape) const;
  Tensor to_stored(const Tensor& tensor) const;
  Tensor from_stored(const Tensor& stored) const;

  // These take stored tensors and types.
  int64_t word_bytes(DType dtype) const;
  int64_t row_bytes(const TensorType& type) const;
  int64_t image_bytes(const TensorType& type) const;
  std::string to_image(const Tensor& tensor) const;
  /// Throws InputError for an image of another size.
  Tensor from_image(const TensorType& type, std::string_view image) const;
};

}  // namespace opsweep
