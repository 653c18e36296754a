#pragma once

#include "core/tensor.h"

namespace opsweep {

/// Reads a TensorProto, as in ONNX's test data. Throws InputError with the cause.
Tensor parse_onnx_tensor(const std::string& bytes);

}  // namespace opsweep
