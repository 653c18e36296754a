#include "core/formats/onnx_tensor_file.h"

#include "core/error.h"
#include "core/formats/onnx_tensor.h"

namespace opsweep {

Tensor parse_onnx_tensor(const std::string& bytes) {
  onnx::TensorProto proto;
  if (bytes.empty() || !proto.ParseFromString(bytes)) {
    throw InputError("this is not a whole ONNX TensorProto");
  }
  return read_tensor(proto, {});
}

}  // namespace opsweep
