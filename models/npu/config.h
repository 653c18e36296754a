#pragma once

#include "core/cycles.h"
#include "core/dtype.h"
#include "core/settings.h"
#include "sim/faults.h"

namespace opsweep::npu {

enum class Rounding : uint8_t { half_even, half_up, half_away, floor };

/// The arithmetic that an instance is built for, as docs/fixed-point.md names its stages.
struct Numerics {
  int accumulator_bits = 32;
  /// A finished sum that does not fit saturates, and does not wrap.
  bool saturates = false;
  int multiplier_bits = 31;
  bool double_rounding = true;
  Rounding rounding = Rounding::half_away;
  int table_bits = 16;
  bool interpolates = true;
  /// The type in which sums of floats are kept.
  DType accumulator = DType::float32;
  /// Attention and the operators around it round each step to float32, and do not keep the lanes'
  /// full width.
  bool stepwise = false;

  /// An accumulator is never narrower than its result.
  DType accumulator_for(DType result) const {
    return result == accumulator ? accumulator : DType::float32;
  }
};

/// The model's parameters. Only `numerics` changes values.
struct Config {
  /// The least at which the longest vector program still fits one buffer.
  static constexpr int64_t least_sram_kib = 48;

  double clock_mhz = 1000;
  int64_t sram_kib = 4096;
  /// DRAM bandwidth, in gigabytes a second.
  double bandwidth_gbps = 16;
  Cycles dram_latency = 100;
  /// The parts of opening a row, and of turning between reads and writes, that nothing hides.
  Cycles dram_row_miss = 16;
  Cycles dram_turnaround = 12;
  /// Read and written, by all units together.
  int64_t sram_bytes_per_cycle = 256;
  /// A row of the array holds one term of a sum, and a column one output channel.
  int64_t array_rows = 32;
  int64_t array_columns = 32;
  int64_t vector_lanes = 64;
  /// The instructions that the vector unit issues in a cycle.
  int64_t vector_slots = 4;
  /// Cycles to decode a command and drain a unit's last stages.
  Cycles pipeline_cycles = 8;

  Numerics numerics;
  sim::ActiveFault fault;

  double dram_bytes_per_cycle() const { return bandwidth_gbps * 1000 / clock_mhz; }

  /// Throws InputError for a setting or fault that the model does not have.
  static Config from(const Settings& settings, const Numerics& numerics,
                     const std::string& fault = {});
};

}  // namespace opsweep::npu
