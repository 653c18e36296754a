#include "core/formats/npy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "core/error.h"

namespace opsweep {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// "f4"
std::string type_code(DType type) {
  char kind = traits_of(type).coding == Coding::twos_complement ? 'i' : 'u';
  if (types::ieee.contains(type)) {
    kind = 'f';
  } else if (type == DType::boolean) {
    kind = 'b';
  }
  return fmt::format("{}{}", kind, size_of(type));
}

/// The header's text from the start of a key's value.
std::string_view value_of(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  const size_t start =
      colon == std::string_view::npos ? colon : header.find_first_not_of(' ', colon + 1);
  if (start == std::string_view::npos) {
    throw InputError("the .npy header has no '{}'", key);
  }
  return header.substr(start);
}

Shape parse_shape(std::string_view text) {
  text = text.substr(0, text.find(')'));
  Shape shape;
  for (size_t at = text.find_first_not_of("(, "); at != std::string_view::npos;) {
    const auto [end, error] =
        std::from_chars(text.data() + at, text.data() + text.size(), shape.emplace_back());
    if (error != std::errc()) {
      throw InputError("the .npy header's shape is not a list of sizes");
    }
    at = text.find_first_not_of(", L", end - text.data());
  }
  return shape;
}

Tensor from_column_major(const Tensor& stored) {
  Shape strides = row_major_strides({stored.shape().rbegin(), stored.shape().rend()});
  std::ranges::reverse(strides);
  StridedWalk walk(stored.shape(), strides);
  Tensor tensor(stored.type());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    tensor.copy_element(i, stored, walk.next());
  }
  return tensor;
}

}  // namespace

DType npy_type(DType type) {
  const std::vector<DType> own = types::classic.members();
  return *std::ranges::find(own, type_code(type), type_code);
}

bool is_npy(std::string_view bytes) { return bytes.starts_with(magic); }

Tensor parse_npy(std::string_view bytes) {
  if (!is_npy(bytes) || bytes.size() < 12) {
    throw InputError("this is not a .npy file");
  }
  const size_t start = bytes[6] == 1 ? 10 : 12;
  size_t length = 0;
  for (size_t i = start; i-- > 8;) {
    length = length << 8U | static_cast<uint8_t>(bytes[i]);
  }
  if (bytes.size() - start < length) {
    throw InputError("the .npy header is truncated");
  }
  const std::string_view header = bytes.substr(start, length);
  std::string_view type = value_of(header, "descr").substr(1);
  type = type.substr(0, type.find_first_of("'\""));
  const std::vector<DType> own = types::classic.members();
  const auto dtype = std::ranges::find(own, type.empty() ? type : type.substr(1), type_code);
  if (dtype == own.end()) {
    throw InputError("the .npy element type '{}' is not a plain number", type);
  }
  Tensor tensor = Tensor::of_bytes({*dtype, parse_shape(value_of(header, "shape"))},
                                   bytes.substr(start + length));
  const size_t width = size_of(tensor.dtype());
  for (int64_t i = 0; type[0] == '>' && i < tensor.size(); ++i) {
    std::ranges::reverse(tensor.bytes().subspan(i * width, width));
  }
  return value_of(header, "fortran_order").starts_with("True") ? from_column_major(tensor) : tensor;
}

std::string to_npy(const Tensor& tensor) {
  std::string header =
      fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  size_of(tensor.dtype()) == 1 ? '|' : '<', type_code(tensor.dtype()),
                  fmt::join(tensor.shape(), ", "), tensor.shape().size() == 1 ? "," : "");
  // The data starts on a multiple of 64 bytes, after a newline.
  header.resize(align_up(std::ssize(header) + 11, 64) - 11, ' ');
  header += '\n';
  std::string file(magic);
  file +=
      {'\1', '\0', static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  return file.append(header).append(tensor.chars());
}

}  // namespace opsweep
