#pragma once

#include <optional>

#include "sim/driver/listing.h"
#include "sim/faults.h"

namespace opsweep::sim {

/// A stretch of SRAM, for some places in an order of steps.
struct Stay {
  Life life;
  int64_t bytes = 0;
  /// Unset if it is not in SRAM.
  std::optional<int64_t> address;

  Range range() const { return {address.value(), address.value() + bytes}; }
};

struct Layout {
  std::vector<Stay> buffers;
  /// One that is shorter than its region is a rolling buffer: its addresses wrap around.
  std::vector<Stay> regions;
};

/// Places the buffers, and the regions that save the most traffic for the room and time that they
/// take. Nothing if even the buffers do not fit.
std::optional<Layout> lay_out(const Listing& listing, const Order& order, int64_t sram_bytes,
                              const ActiveFault& fault = {});

}  // namespace opsweep::sim
