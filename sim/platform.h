#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "sim/activity.h"
#include "sim/descriptor.h"

namespace opsweep::sim {

class Unit;

struct MemorySystem {
  int64_t sram_bytes;
  double dram_bytes_per_cycle;
  Cycles dram_latency;
  /// The rate of a DMA transfer from one part of SRAM to another.
  int64_t sram_bytes_per_cycle = 256;
};

/// A timing-only job moves and computes no data, and takes the same cycles.
enum class Fidelity { values, timing_only };

/// A host, DRAM and an accelerator: its sequencer, three DMA engines, SRAM and the given units.
class Platform {
 public:
  /// Builds the compute units, in the order of their queues.
  using UnitFactory = std::function<std::vector<std::unique_ptr<Unit>>()>;

  Platform(const MemorySystem& memory, const UnitFactory& make_units);
  Platform(const Platform&) = delete;
  Platform& operator=(const Platform&) = delete;
  ~Platform();

  /// Wipes both memories for a new job, and returns `size` bytes of DRAM for the host to fill.
  std::span<std::byte> reset(size_t size);
  /// Rings the doorbell for descriptors in DRAM, and waits for the interrupt.
  Activity run(uint64_t list_address, size_t list_length, Fidelity fidelity = Fidelity::values);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace opsweep::sim
