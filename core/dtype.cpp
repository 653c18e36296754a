#include "core/dtype.h"

#include <array>
#include <limits>

namespace opsweep {
namespace {

struct Description {
  std::string_view name;
  int size;
};

// In the order of DType.
constexpr auto descriptions = std::to_array<Description>({
    {"float32", 4},
    {"float16", 2},
    {"bfloat16", 2},
    {"float64", 8},
    {"int8", 1},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"uint8", 1},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {"bool", 1},
    {"string", 1},
});

}  // namespace

std::string_view name_of(DType type) { return descriptions[static_cast<size_t>(type)].name; }

int size_of(DType type) { return descriptions[static_cast<size_t>(type)].size; }

std::optional<DType> parse_dtype(std::string_view name) {
  for (size_t i = 0; i < descriptions.size(); ++i) {
    if (descriptions[i].name == name) {
      return static_cast<DType>(i);
    }
  }
  return std::nullopt;
}

int64_t highest_of(DType type) {
  if (type == DType::boolean) {
    return 1;
  }
  const int bits = 8 * size_of(type) - (is_unsigned(type) ? 0 : 1);
  return bits >= 63 ? std::numeric_limits<int64_t>::max() : (int64_t{1} << bits) - 1;
}

int64_t lowest_of(DType type) { return is_unsigned(type) ? 0 : -highest_of(type) - 1; }

std::vector<DType> TypeSet::members() const {
  std::vector<DType> result;
  for (size_t i = 0; i < descriptions.size(); ++i) {
    if (contains(static_cast<DType>(i))) {
      result.push_back(static_cast<DType>(i));
    }
  }
  return result;
}

}  // namespace opsweep
