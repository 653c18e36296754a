#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "core/vector_path.h"

namespace opsweep::sim {

using ByteTable = std::array<std::byte, 256>;

/// Writes the table's entry for each byte, and returns the end of what it wrote.
std::byte* look_up_bytes(const ByteTable& table, std::span<const std::byte> bytes, std::byte* to,
                         VectorPath path = vector_path());

}  // namespace opsweep::sim
