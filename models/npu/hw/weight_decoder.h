#pragma once

#include <vector>

#include "models/npu/commands.h"

// The decoder sits between SRAM and the array's columns. It expands weights that are quantised in
// blocks as a fold shifts in, so it costs no cycles of its own.

namespace opsweep::npu {

/// The size of a command's weights in SRAM, in records or not.
int64_t weight_bytes(const ArrayCommand& command);

/// [groups][filters][terms] in the input's type: (code − zero point) × scale, rounded once.
std::vector<std::byte> decode_weights(const ArrayCommand& command, const std::byte* records,
                                      const sim::ActiveFault& fault);

}  // namespace opsweep::npu
