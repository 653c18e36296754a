#pragma once

#include "core/cycles.h"
#include "core/settings.h"
#include "sim/faults.h"

namespace opsweep::bpu {

/// The model's physical parameters. They change cycles and never values.
struct Config {
  double clock_mhz = 1000;
  int64_t sram_kib = 2048;
  /// DRAM bandwidth, in gigabytes a second.
  double bandwidth_gbps = 12.8;
  Cycles dram_latency = 100;
  /// In one cycle the MAC array takes this many input channels, output channels and pixels.
  int64_t array_inputs = 16;
  int64_t array_outputs = 32;
  int64_t array_pixels = 4;
  /// Bytes that each of the other units takes in a cycle.
  int64_t vector_bytes = 128;
  /// Cycles to decode a command and fill a unit's pipeline.
  Cycles pipeline_cycles = 16;

  sim::ActiveFault fault;

  /// Throws InputError for a setting or fault that the model does not have.
  static Config from(const Settings& settings, const std::string& fault = {});
};

}  // namespace opsweep::bpu
