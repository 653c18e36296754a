#pragma once

#include <cstdint>

#include "core/dtype.h"

namespace opsweep {

/// The type's number in TensorProto.DataType, which attributes such as Cast's `to` also use.
int onnx_type(DType type);
/// Throws InputError for a type that opsweep does not have.
DType dtype_from_onnx(int64_t type);

}  // namespace opsweep
