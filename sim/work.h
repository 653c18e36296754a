#pragma once

#include <cstdint>

#include "core/cycles.h"

namespace opsweep::sim {

/// Rises whenever a change to the models or their drivers changes cycles, since cycles of different
/// versions cannot be compared. The first release, which recorded none, is 1.
constexpr int timing_version = 2;

/// What one command asks of the hardware.
struct Work {
  /// Its unit's own time, if the memories keep up.
  Cycles cycles = 0;
  /// Read and written.
  int64_t sram_bytes = 0;
  int64_t dram_bytes = 0;
};

}  // namespace opsweep::sim
