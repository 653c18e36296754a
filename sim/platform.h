#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/cycles.h"
#include "sim/descriptor.h"

namespace opsweep::sim {

class Unit;

struct MemorySystem {
  int64_t sram_bytes;
  double dram_bytes_per_cycle;
  Cycles dram_latency;
};

struct UnitActivity {
  int64_t commands = 0;
  Cycles busy_cycles = 0;
};

/// What one job cost.
struct Activity {
  Cycles cycles = 0;
  int64_t dram_bytes = 0;
  std::map<std::string, UnitActivity> units;
};

/// A host, DRAM and an accelerator: its sequencer, two DMA engines, SRAM and the given units.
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
  Activity run(uint64_t list_address, size_t list_length);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace opsweep::sim
