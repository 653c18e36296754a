#pragma once

#include "sim/dram.h"
#include "sim/sockets.h"

namespace opsweep::sim {

/// The path to DRAM, which all initiators share, and its controller. It carries one access at a
/// time, in order of arrival, for as long as `DramTiming` says. A row stays open during one turn:
/// the accesses that an initiator sends without waiting between them.
class Bus : public Target {
 public:
  static constexpr int64_t beat_bytes = DramTiming().burst_bytes;

  Bus(const sc_core::sc_module_name& name, const DramTiming& timing);
  Bus(const sc_core::sc_module_name& name, double bytes_per_cycle)
      : Bus(name, DramTiming{bytes_per_cycle}) {}

  Initiator memory{"memory"};

  int64_t bytes_carried() const { return bytes_carried_; }
  /// How long accesses have waited for those of others, in all.
  const sc_core::sc_time& time_queued() const { return time_queued_; }
  /// So that a job's cycles do not depend on the job before it.
  void forget_direction() { direction_ = Access::read; }

 private:
  Response transport(Payload& payload, sc_core::sc_time& delay) override;
  bool grant(Payload& payload, tlm::tlm_dmi& dmi) override {
    return memory->get_direct_mem_ptr(payload, dmi);
  }

  DramTiming timing_;
  sc_core::sc_time row_miss_;
  sc_core::sc_time turnaround_;
  /// In the kernel's units, and not rounded, since a fast bus's burst is only a few of those.
  double ticks_per_byte_;
  sc_core::sc_time free_at_;
  sc_core::sc_time time_queued_;
  uint64_t open_row_ = 0;
  Access direction_ = Access::read;
  int64_t bytes_carried_ = 0;
};

}  // namespace opsweep::sim
