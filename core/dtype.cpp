#include "core/dtype.h"

#include <algorithm>

namespace opsweep {
namespace {

constexpr bool is_whole_row(size_t place) {
  const TypeTraits& row = type_table.at(place);
  return static_cast<size_t>(row.type) == place && !row.name.empty() && row.bits > 0 &&
         row.onnx_number > 0 && is_float(row.type) == (row.exponent_bits > 0) &&
         // A Tensor stores floats of other widths as C++'s own, and no integers of other widths.
         (row.bits <= 8 || row.bits == 16 || row.bits == 32 || row.bits == 64) &&
         (!is_float(row.type) || row.bits <= 16 || row.type == DType::float32 ||
          row.type == DType::float64);
}

constexpr bool is_whole_table() {
  for (size_t place = 0; place < type_table.size(); ++place) {
    if (!is_whole_row(place)) {
      return false;
    }
  }
  return true;
}

static_assert(is_whole_table(), "type_table needs a whole row for each DType, in their order");

}  // namespace

std::optional<DType> parse_dtype(std::string_view name) {
  const auto* found = std::ranges::find(type_table, name, &TypeTraits::name);
  return found == type_table.end() ? std::nullopt : std::optional(found->type);
}

std::vector<DType> TypeSet::members() const {
  std::vector<DType> result;
  for (const TypeTraits& traits : type_table) {
    if (contains(traits.type)) {
      result.push_back(traits.type);
    }
  }
  return result;
}

}  // namespace opsweep
