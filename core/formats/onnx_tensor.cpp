#include "core/formats/onnx_tensor.h"

#include <charconv>
#include <fstream>

#include "core/error.h"
#include "core/packing.h"

namespace opsweep {
namespace {

using onnx::TensorProto;

/// Narrows each value of a typed field to the tensor's width. A narrow float is there as its bits,
/// and elements of less than a byte are packed into one value for each byte.
template <class Field>
Tensor from_field(const TensorType& type, const Field& field) {
  const int width = size_of(type.dtype);
  if (const int64_t needed = packed_bytes(type) / width; field.size() != needed) {
    throw InputError("{} needs {} values, not {}", to_string(type), needed, field.size());
  }
  std::string bytes;
  for (const auto& value : field) {
    bytes.append(reinterpret_cast<const char*>(&value), width);
  }
  return unpacked(type, bytes);
}

/// After following links.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  std::error_code error;
  const std::filesystem::path relative = std::filesystem::relative("." / path, "." / folder, error);
  return relative.empty() || *relative.begin() != "..";
}

Tensor read_external(const TensorProto& proto, const std::filesystem::path& model_path) {
  uint64_t offset = 0;
  for (const auto& entry : proto.external_data()) {
    const std::string& text = entry.value();
    if (entry.key() == "offset" &&
        std::from_chars(text.data(), text.data() + text.size(), offset).ec != std::errc()) {
      throw InputError("its external offset '{}' is not a number", text);
    }
  }
  const std::filesystem::path path = external_file(proto, model_path);
  std::error_code error;
  const uint64_t size = std::filesystem::file_size(path, error);
  if (error) {
    throw InputError("cannot read {}: {}", path.string(), error.message());
  }
  const TensorType type = type_of(proto);
  const int64_t length = packed_bytes(type);
  if (offset > size || size - offset < static_cast<uint64_t>(length)) {
    throw InputError("{} ends before its {} bytes at offset {}", path.string(), length, offset);
  }
  Tensor tensor(type);
  std::ifstream file(path, std::ios::binary);
  if (!file.seekg(static_cast<std::streamoff>(offset)).read(tensor.data<char>(), length)) {
    throw InputError("cannot read {}", path.string());
  }
  return bits_of(type.dtype) >= 8 ? tensor : unpacked(type, tensor.chars().substr(0, length));
}

Tensor read_values(const TensorProto& proto, const std::filesystem::path& model_path) {
  if (proto.data_type() == TensorProto::STRING) {
    throw InputError("strings are not supported");
  }
  if (proto.data_location() == TensorProto::EXTERNAL) {
    return read_external(proto, model_path);
  }
  const TensorType type = type_of(proto);
  if (proto.has_raw_data()) {
    return unpacked(type, proto.raw_data());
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

std::filesystem::path external_file(const TensorProto& proto,
                                    const std::filesystem::path& model_path) {
  std::filesystem::path location;
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location") {
      location = std::filesystem::path(entry.value()).lexically_normal();
    }
  }
  // A model that is a link has two folders. A hub's cache has links in one, to files in the other.
  std::error_code absent;
  const std::filesystem::path folder = model_path.parent_path();
  const std::filesystem::path real_folder =
      std::filesystem::is_symlink(model_path, absent)
          ? std::filesystem::canonical(model_path, absent).parent_path()
          : folder;
  std::filesystem::path path =
      (std::filesystem::exists(folder / location, absent) ? folder : real_folder) / location;
  if (location.empty() || location.is_absolute() || *location.begin() == ".." ||
      !(is_within(path, folder) || is_within(path, real_folder))) {
    throw InputError("its external data '{}' is outside the model's folder", location.string());
  }
  return path;
}

int onnx_type(DType type) { return traits_of(type).onnx_number; }

DType dtype_from_onnx(int64_t type) {
  for (const TypeTraits& traits : type_table) {
    if (traits.onnx_number == type) {
      return traits.type;
    }
  }
  throw InputError("ONNX element type {} is not supported", type);
}

void write_tensor(const Tensor& tensor, TensorProto& proto) {
  proto.set_data_type(onnx_type(tensor.dtype()));
  proto.mutable_dims()->Add(tensor.shape().begin(), tensor.shape().end());
  proto.set_raw_data(packed(tensor));
}

TensorType type_of(const TensorProto& proto) {
  return {dtype_from_onnx(proto.data_type()), {proto.dims().begin(), proto.dims().end()}};
}

Tensor read_tensor(const TensorProto& proto, const std::filesystem::path& model_path) {
  try {
    return read_values(proto, model_path);
  } catch (const InputError& error) {
    throw InputError("tensor '{}': {}", proto.name(), error.what());
  }
}

}  // namespace opsweep
