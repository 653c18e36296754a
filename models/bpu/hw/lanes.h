#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace opsweep::bpu {

/// Elements as they pass through a unit, sign-extended.
using Lanes = std::vector<int64_t>;

/// Between lanes and as many elements of `width` bytes.
void widen(const std::byte* elements, int width, std::span<int64_t> lanes);
void narrow(std::span<const int64_t> lanes, int width, std::byte* elements);

void clamp_all(std::span<int64_t> lanes, int64_t low, int64_t high);

}  // namespace opsweep::bpu
