#pragma once

#include <filesystem>

#include <onnx/onnx_pb.h>

#include "core/formats/onnx_types.h"
#include "core/tensor.h"

namespace opsweep {

void write_tensor(const Tensor& tensor, onnx::TensorProto& proto);

TensorType type_of(const onnx::TensorProto& proto);
/// Of a tensor with external data. Throws InputError if it lies outside the model's folder.
std::filesystem::path external_file(const onnx::TensorProto& proto,
                                    const std::filesystem::path& model_path);
/// Any external data of the tensor lies beside `model_path`.
Tensor read_tensor(const onnx::TensorProto& proto, const std::filesystem::path& model_path);

}  // namespace opsweep
