#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/cycles.h"

namespace opsweep::sim {

/// One command's time on its unit, in cycles from the doorbell.
struct CommandSpan {
  Cycles start = 0;
  Cycles end = 0;
  int64_t dram_bytes = 0;
  /// The node that it was emitted for, as an index into Activity::nodes.
  uint32_t node = 0;
};

struct UnitActivity {
  uint8_t queue = 0;
  int64_t commands = 0;
  Cycles busy_cycles = 0;
  std::vector<CommandSpan> spans;
};

/// A node's share of a job. Nodes overlap, so each is charged the time from the end of those before
/// it to its own end, and the shares add up to the job's cycles.
struct NodeActivity {
  std::string name;
  Cycles cycles = 0;
  int64_t dram_bytes = 0;
  /// By unit.
  std::map<std::string, Cycles> busy_cycles;
  /// The nodes that the driver fused into this one's commands.
  std::vector<std::string> absorbed;
};

/// What one job cost.
struct Activity {
  Cycles cycles = 0;
  int64_t dram_bytes = 0;
  std::map<std::string, UnitActivity> units;
  std::vector<NodeActivity> nodes;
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
};

}  // namespace opsweep::sim
