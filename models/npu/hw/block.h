#pragma once

#include <cstddef>

#include "core/shape.h"
#include "models/npu/commands.h"
#include "models/npu/config.h"

namespace opsweep::npu {

/// What the array multiplies in one go: activations [rows][terms] by weights [columns][terms].
struct Block {
  int64_t rows = 0;
  int64_t terms = 0;
  int64_t columns = 0;
  DType input_type = DType::uint8;
  DType weight_type = DType::uint8;
  const std::byte* weights = nullptr;

  /// The array holds array_rows × array_columns weights at a time. For each such fold it shifts
  /// them in, a row a cycle, and then streams the activations through, skewed by a cycle for each
  /// of its rows and columns. A cell takes a byte or a float16 of each operand in a cycle.
  Cycles cycles(const Config& config) const {
    const auto slices = [](DType type) { return size_of(type) / (is_float(type) ? 2 : 1); };
    // A sum of no terms still takes its seeds through the array.
    const int64_t folds = std::max<int64_t>(ceil_div(terms, config.array_rows), 1) *
                          ceil_div(columns, config.array_columns);
    constexpr Cycles output_stages = 2;
    const int64_t skew = config.array_rows + config.array_columns - 2;
    return folds * (config.array_rows + rows * slices(input_type) * slices(weight_type) + skew) +
           output_stages;
  }
};

/// That of one of a command's groups, without its weights.
inline Block block_of(const ArrayCommand& command) {
  const DType held_weights = command.has_records() ? command.input_type : command.weight_type;
  return {command.pixels(), command.terms(), command.filters, command.input_type, held_weights};
}

}  // namespace opsweep::npu
