#pragma once

#include "sim/descriptor.h"
#include "sim/work.h"

namespace opsweep::sim {

/// The most that an initiator moves before the next one has its turn on the bus.
constexpr int64_t bus_turn_bytes = 4096;

/// What DRAM's time is made of. The defaults leave only its bandwidth.
struct DramTiming {
  static constexpr int64_t row_bytes = 2048;

  double bytes_per_cycle = 0;
  /// It moves whole, aligned bursts.
  int64_t burst_bytes = 16;
  /// For an access that begins outside the open row. One that runs on into the next row pays
  /// nothing, since another bank opens that meanwhile.
  Cycles row_miss = 0;
  /// Between a read and a write, either way.
  Cycles turnaround = 0;

  /// The bytes of the bursts that an access lies in.
  int64_t carried(uint64_t address, int64_t bytes) const;
  /// What a transfer should take if it has the bus to itself, without the latency. It is found from
  /// the strides, not run by run, so it is only near.
  Work work_of(const Transfer& transfer) const;
};

}  // namespace opsweep::sim
