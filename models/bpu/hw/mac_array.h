#pragma once

#include <cstddef>
#include <span>

#include "models/bpu/commands.h"

namespace opsweep::bpu {

/// Adds a convolution tile's products to `sums`, which is laid out like the tile's output.
/// The multipliers are one byte wide, so 16-bit operands take a pass for each part.
void accumulate_products(const ConvCommand& command, std::span<const std::byte> input,
                         std::span<const std::byte> weights, std::span<int64_t> sums);

inline int64_t output_pixels(const ConvCommand& command) {
  return int64_t{command.images} * command.rows.outputs * command.columns.outputs;
}

inline int64_t kernel_taps(const ConvCommand& command) {
  return int64_t{command.rows.kernel} * command.columns.kernel;
}

/// Each channel has a filter of its own, and the array takes many channels at once.
inline bool is_depthwise(const ConvCommand& command) {
  return command.channels == 1 && command.filters == 1;
}

}  // namespace opsweep::bpu
