#pragma once

// Elements of less than a byte as ONNX stores them: several to a byte, the first in the low bits.
// Wider ones are as they are in a Tensor.

#include "core/tensor.h"

namespace opsweep {

int64_t packed_bytes(const TensorType& type);

std::string packed(const Tensor& tensor);
/// Throws InputError unless there are exactly as many bytes as the type needs.
Tensor unpacked(const TensorType& type, std::string_view bytes);

}  // namespace opsweep
