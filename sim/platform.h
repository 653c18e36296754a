#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "sim/activity.h"
#include "sim/descriptor.h"
#include "sim/dram.h"
#include "sim/faults.h"
#include "sim/register_map.h"

namespace opsweep::sim {

class Unit;

struct MemorySystem {
  int64_t sram_bytes;
  double dram_bytes_per_cycle;
  Cycles dram_latency;
  /// Read and written, by all units together.
  int64_t sram_bytes_per_cycle = 256;
  ActiveFault fault;
  int64_t dram_burst_bytes = DramTiming().burst_bytes;
  Cycles dram_row_miss = 0;
  Cycles dram_turnaround = 0;

  DramTiming dram() const {
    return {dram_bytes_per_cycle, dram_burst_bytes, dram_row_miss, dram_turnaround};
  }
};

/// What an accelerator is made of.
struct Design {
  MemorySystem memory;
  /// Builds the compute units, in the order of their queues.
  std::function<std::vector<std::unique_ptr<Unit>>()> make_units;
  registers::Product product = registers::Product::other;
};

/// A timing-only job moves and computes no data, and takes the same cycles.
enum class Fidelity { values, timing_only };

/// What a driver needs of the system around its accelerator.
class Platform {
 public:
  virtual ~Platform() = default;

  /// Returns the first `size` bytes of the accelerator's DRAM, for the host to fill for a new job.
  virtual std::span<std::byte> reset(size_t size) = 0;

  /// Rings the doorbell for descriptors in DRAM, and waits for the interrupt.
  virtual Activity run(uint64_t list_address, size_t list_length, Fidelity fidelity) = 0;
};

/// A host, DRAM and the accelerator, in a SystemC kernel of their own.
std::unique_ptr<Platform> standalone_platform(const Design& design);

}  // namespace opsweep::sim
