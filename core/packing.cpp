#include "core/packing.h"

#include "core/error.h"

namespace opsweep {

int64_t packed_bytes(const TensorType& type) {
  return ceil_div(type.elements() * bits_of(type.dtype), 8);
}

std::string packed(const Tensor& tensor) {
  const int bits = bits_of(tensor.dtype());
  if (bits >= 8) {
    return std::string(tensor.chars());
  }
  std::string bytes(packed_bytes(tensor.type()) + 1, '\0');
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int element = (tensor.data<uint8_t>()[i] & ((1 << bits) - 1)) << (i * bits % 8);
    char* first = &bytes[i * bits / 8];
    first[0] = static_cast<char>(first[0] | element);
    first[1] = static_cast<char>(element >> 8);
  }
  bytes.pop_back();
  return bytes;
}

Tensor unpacked(const TensorType& type, std::string_view bytes) {
  const int bits = bits_of(type.dtype);
  if (bits >= 8) {
    return Tensor::of_bytes(type, bytes);
  }
  if (packed_bytes(type) != std::ssize(bytes)) {
    throw InputError("{} needs {} bytes, not {}", to_string(type), packed_bytes(type),
                     bytes.size());
  }
  std::string loose(type.elements(), '\0');
  for (size_t i = 0; i < loose.size(); ++i) {
    // An element may lie across two bytes, if its width does not divide eight.
    const size_t first = i * bits / 8;
    const auto low = static_cast<uint8_t>(bytes[first]);
    const auto high = static_cast<uint8_t>(bytes[std::min(first + 1, bytes.size() - 1)]);
    loose[i] = static_cast<char>((high << 8 | low) >> (i * bits % 8));
  }
  return Tensor::of_bytes(type, loose);
}

}  // namespace opsweep
