#include "core/formats/onnx_tensor.h"

#include <array>
#include <charconv>
#include <fstream>

#include "core/error.h"

namespace opsweep {
namespace {

using onnx::TensorProto;

// In the order of DType.
constexpr std::array onnx_types{TensorProto::FLOAT,  TensorProto::FLOAT16, TensorProto::BFLOAT16,
                                TensorProto::DOUBLE, TensorProto::INT8,    TensorProto::INT16,
                                TensorProto::INT32,  TensorProto::INT64,   TensorProto::UINT8,
                                TensorProto::UINT16, TensorProto::UINT32,  TensorProto::UINT64,
                                TensorProto::BOOL,   TensorProto::STRING};

/// Narrows each value of a typed field to the tensor's width; fp16 values are stored as bits.
template <class Field>
Tensor from_field(const TensorType& type, const Field& field) {
  if (field.size() != type.elements()) {
    throw InputError("{} needs {} values, not {}", to_string(type), type.elements(), field.size());
  }
  Tensor tensor(type);
  const size_t width = size_of(type.dtype);
  for (int i = 0; i < field.size(); ++i) {
    std::memcpy(tensor.data<char>() + i * width, &field.data()[i], width);
  }
  return tensor;
}

/// After following links.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  std::error_code error;
  const std::filesystem::path relative = std::filesystem::relative("." / path, "." / folder, error);
  return relative.empty() || *relative.begin() != "..";
}

Tensor read_external(const TensorProto& proto, const std::filesystem::path& folder) {
  std::filesystem::path location;
  uint64_t offset = 0;
  for (const auto& entry : proto.external_data()) {
    const std::string& text = entry.value();
    if (entry.key() == "location") {
      location = std::filesystem::path(text).lexically_normal();
    } else if (entry.key() == "offset" &&
               std::from_chars(text.data(), text.data() + text.size(), offset).ec != std::errc()) {
      throw InputError("its external offset '{}' is not a number", text);
    }
  }
  const std::filesystem::path path = folder / location;
  if (location.empty() || location.is_absolute() || *location.begin() == ".." ||
      !is_within(path, folder)) {
    throw InputError("its external data '{}' is outside the model's folder", location.string());
  }
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) {
    throw InputError("cannot read {}: {}", path.string(), error.message());
  }
  const TensorType type = type_of(proto);
  if (offset > size || size - offset < static_cast<uint64_t>(type.bytes())) {
    throw InputError("{} ends before its {} bytes at offset {}", path.string(), type.bytes(),
                     offset);
  }
  Tensor tensor(type);
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(offset)).read(tensor.data<char>(), type.bytes())) {
    throw InputError("cannot read {}", path.string());
  }
  return tensor;
}

Tensor read_values(const TensorProto& proto, const std::filesystem::path& folder) {
  if (proto.data_type() == TensorProto::STRING) {
    throw InputError("strings are not supported");
  }
  if (proto.data_location() == TensorProto::EXTERNAL) {
    return read_external(proto, folder);
  }
  const TensorType type = type_of(proto);
  if (proto.has_raw_data()) {
    return Tensor::of_bytes(type, proto.raw_data());
  }
  switch (type.dtype) {
    case DType::float32:
      return from_field(type, proto.float_data());
    case DType::float64:
      return from_field(type, proto.double_data());
    case DType::int64:
      return from_field(type, proto.int64_data());
    case DType::uint32:
    case DType::uint64:
      return from_field(type, proto.uint64_data());
    default:
      return from_field(type, proto.int32_data());
  }
}

}  // namespace

int onnx_type(DType type) { return onnx_types.at(static_cast<size_t>(type)); }

DType dtype_from_onnx(int64_t type) {
  for (size_t i = 0; i < onnx_types.size(); ++i) {
    if (onnx_types[i] == type) {
      return static_cast<DType>(i);
    }
  }
  throw InputError("ONNX element type {} is not supported", type);
}

void write_tensor(const Tensor& tensor, TensorProto& proto) {
  proto.set_data_type(onnx_type(tensor.dtype()));
  proto.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
  proto.set_raw_data(std::string(tensor.chars()));
}

TensorType type_of(const TensorProto& proto) {
  return {dtype_from_onnx(proto.data_type()), {proto.dims().begin(), proto.dims().end()}};
}

Tensor read_tensor(const TensorProto& proto, const std::filesystem::path& folder) {
  try {
    return read_values(proto, folder);
  } catch (const InputError& error) {
    throw InputError("tensor '{}': {}", proto.name(), error.what());
  }
}

}  // namespace opsweep
