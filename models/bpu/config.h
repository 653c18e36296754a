#pragma once

#include "core/cycles.h"
#include "core/settings.h"
#include "sim/faults.h"

namespace opsweep::bpu {

/// The model's physical parameters. They change cycles and never values.
struct Config {
  /// The least at which the largest averaging window still fits one buffer.
  static constexpr int64_t least_sram_kib = 96;

  double clock_mhz = 1000;
  int64_t sram_kib = 3072;
  /// It has no effect, since the scheduler divides SRAM by cost. The first release had it.
  double weight_share = 0.4;
  /// DRAM bandwidth, in gigabytes a second.
  double bandwidth_gbps = 6.2;
  Cycles dram_latency = 100;
  /// The parts of opening a row, and of turning between reads and writes, that nothing hides.
  Cycles dram_row_miss = 16;
  Cycles dram_turnaround = 12;
  /// Read and written, by all units together.
  int64_t sram_bytes_per_cycle = 232;
  /// In one cycle the MAC array takes this many input channels and output channels, for a block of
  /// so many rows and columns of pixels.
  int64_t array_inputs = 8;
  int64_t array_outputs = 16;
  int64_t array_rows = 4;
  int64_t array_columns = 4;
  /// Cycles for which the array stands still while a block of sums leaves its accumulators.
  Cycles drain_cycles = 0;
  /// Bytes that each of the other units takes in a cycle.
  int64_t vector_bytes = 128;
  /// Cycles to decode a command and fill a unit's pipeline.
  Cycles pipeline_cycles = 16;
  /// What the runtime spends on each subgraph of a network. A sweep's cases leave it out.
  Cycles launch_cycles = 0;

  /// The driver also takes what the vendor's tool does, beyond its list.
  bool admits_more = false;

  sim::ActiveFault fault;

  double dram_bytes_per_cycle() const { return bandwidth_gbps * 1000 / clock_mhz; }
  int64_t macs_per_cycle() const {
    return array_inputs * array_outputs * array_rows * array_columns;
  }

  /// Throws InputError for a setting or fault that the model does not have.
  static Config from(const Settings& settings, const std::string& fault = {});
};

}  // namespace opsweep::bpu
