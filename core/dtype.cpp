#include "core/dtype.h"

#include <array>

namespace opsweep {
namespace {

constexpr auto names = std::to_array<std::string_view>(
    {"float32", "float16", "bfloat16", "float64", "int8", "int16", "int32", "int64", "uint8",
     "uint16", "uint32", "uint64", "bool", "string"});

}  // namespace

std::string_view name_of(DType type) { return names[static_cast<size_t>(type)]; }

std::optional<DType> parse_dtype(std::string_view name) {
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == name) {
      return static_cast<DType>(i);
    }
  }
  return std::nullopt;
}

std::vector<DType> TypeSet::members() const {
  std::vector<DType> result;
  for (size_t i = 0; i < names.size(); ++i) {
    if (contains(static_cast<DType>(i))) {
      result.push_back(static_cast<DType>(i));
    }
  }
  return result;
}

}  // namespace opsweep
