#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "core/cycles.h"

namespace opsweep::sim {

/// Working, or waiting: for weights, for inputs, for a buffer to be free, for the bus, or for
/// SRAM's bandwidth.
enum class Doing : uint8_t { busy, weights, inputs, buffer, bus, sram };

/// Cycles, by what was being done in them.
struct TimeSplit {
  static constexpr std::array names{"busy", "weights", "inputs", "buffer", "bus", "sram"};

  std::array<Cycles, names.size()> cycles{};

  Cycles& operator[](Doing doing) { return cycles.at(static_cast<size_t>(doing)); }
  TimeSplit& operator+=(const TimeSplit& other) {
    for (size_t i = 0; i < cycles.size(); ++i) {
      cycles[i] += other.cycles[i];
    }
    return *this;
  }
};

/// One command's time on its unit, in cycles from the doorbell.
struct CommandSpan {
  Cycles start = 0;
  Cycles end = 0;
  int64_t dram_bytes = 0;
  /// The node that it was emitted for, as an index into Activity::nodes.
  uint32_t node = 0;
  int64_t sram_bytes = 0;
  /// The parts of its time in which others held the bus, and in which SRAM could not keep up.
  Cycles bus_wait = 0;
  Cycles sram_wait = 0;
  /// What its unit waited for until it started; `busy` if that is not known.
  Doing awaited = Doing::busy;
};

struct UnitActivity {
  uint8_t queue = 0;
  int64_t commands = 0;
  /// With a command in hand, though it may have waited for a memory.
  Cycles busy_cycles = 0;
  std::vector<CommandSpan> spans;
  /// Up to the end of its last command. All zero if a device does not tell.
  TimeSplit time;
};

/// A node's share of a job. Nodes overlap, so each cycle is charged to one of them, and the shares
/// add up to the job's cycles.
struct NodeActivity {
  std::string name;
  Cycles cycles = 0;
  int64_t dram_bytes = 0;
  /// By unit.
  std::map<std::string, Cycles> busy_cycles;
  /// The nodes that the driver fused into this one's commands.
  std::vector<std::string> absorbed;
  int64_t sram_bytes = 0;
  /// Its cycles, by what the compute units did in them, and by the resource that they waited on: a
  /// unit, "dram" or "sram". A device may leave both empty.
  TimeSplit time;
  std::map<std::string, Cycles> held_by;
};

/// The bytes that SRAM holds from one cycle until the next such record.
struct SramUse {
  Cycles from = 0;
  int64_t tiles = 0;
  int64_t weights = 0;
  int64_t activations = 0;
};

/// What one job cost.
struct Activity {
  Cycles cycles = 0;
  int64_t dram_bytes = 0;
  std::map<std::string, UnitActivity> units;
  std::vector<NodeActivity> nodes;
  /// Read and written. A device may leave these out.
  int64_t sram_bytes = 0;
  std::vector<SramUse> sram_use;
  /// The part of its cycles, before the doorbell, that belongs to no node.
  Cycles launch_cycles = 0;
};

/// A model's peak rates, against which its activity is judged.
struct Ratings {
  double clock_mhz = 0;
  double macs_per_cycle = 0;
  double dram_bytes_per_cycle = 0;
  /// The name of the unit that does the multiply-accumulates.
  std::string product_unit;
  /// What the runtime spends on each subgraph of a network, before the doorbell.
  Cycles launch_cycles = 0;
  /// 0 if a device does not tell.
  int64_t sram_capacity = 0;
  double sram_bytes_per_cycle = 0;
  int timing_version = 0;
};

}  // namespace opsweep::sim
