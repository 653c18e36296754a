#pragma once

#include <filesystem>

#include <onnx/onnx_pb.h>

#include "core/tensor.h"

namespace opsweep {

int onnx_type(DType type);
/// Throws InputError for a type that opsweep does not have.
DType dtype_from_onnx(int type);

void write_tensor(const Tensor& tensor, onnx::TensorProto& proto);

TensorType type_of(const onnx::TensorProto& proto);
/// `folder` holds the tensor's external data, if it has any.
Tensor read_tensor(const onnx::TensorProto& proto, const std::filesystem::path& folder);

}  // namespace opsweep
