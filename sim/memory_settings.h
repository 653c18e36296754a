#pragma once

#include "core/cycles.h"
#include "core/settings.h"
#include "sim/platform.h"

namespace opsweep::sim {

/// Reads the settings of the clock and the memories, which every model's configuration has.
template <class Config>
void read_memory_settings(SettingsReader& reader, Config& config) {
  reader.read("clock_mhz", config.clock_mhz, 1, 100'000);
  reader.read("sram_kib", config.sram_kib, Config::least_sram_kib, 1 << 20);
  reader.read("sram_bytes_per_cycle", config.sram_bytes_per_cycle, 1, 65536);
  reader.read("bandwidth_gbps", config.bandwidth_gbps, 0.001, 10'000);
  reader.read("dram_latency", config.dram_latency, 0, 1'000'000);
  reader.read("dram_row_miss", config.dram_row_miss, 0, 1'000'000);
  reader.read("dram_turnaround", config.dram_turnaround, 0, 1'000'000);
}

template <class Config>
MemorySystem memory_of(const Config& config) {
  // That of a 16-bit LPDDR4 channel, whose bursts have 16 beats.
  constexpr int64_t burst_bytes = 32;
  return {config.sram_kib * 1024, config.dram_bytes_per_cycle(),
          config.dram_latency,    config.sram_bytes_per_cycle,
          config.fault,           burst_bytes,
          config.dram_row_miss,   config.dram_turnaround};
}

}  // namespace opsweep::sim
