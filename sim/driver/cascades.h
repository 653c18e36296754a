#pragma once

#include "sim/driver/layers.h"
#include "sim/faults.h"

namespace opsweep::sim {

/// Consecutive layers whose tiles take turns, so that an array between them need only be in SRAM a
/// few rows at a time. Their constants are all held meanwhile.
struct Cascade {
  uint32_t begin = 0;
  uint32_t end = 0;

  bool operator==(const Cascade&) const = default;
};

/// Cuts the layers into the cascades that should cost the least in so much SRAM. Most have one
/// layer.
std::vector<Cascade> choose_cascades(const Listing& listing, const std::vector<Layer>& layers,
                                     int64_t sram_bytes);

/// Within a cascade, each tile runs soon after those that it needs.
Order interleave(const std::vector<Layer>& layers, const std::vector<Cascade>& cascades,
                 const ActiveFault& fault = {});

}  // namespace opsweep::sim
