#pragma once

#include <vector>

#include "sim/activity.h"
#include "sim/descriptor.h"
#include "sim/sockets.h"

namespace opsweep::sim {

/// A block that executes descriptors. Writing one to its socket blocks until it is done.
class Unit : public Target {
 public:
  Initiator sram{"sram"};

  /// For a unit that reaches DRAM itself: the socket that the platform binds to the bus.
  virtual Initiator* bus_port() { return nullptr; }

  void begin_job(bool timing_only);
  /// What it has done since begin_job.
  UnitActivity end_job();

 protected:
  using Target::Target;

  /// Runs in a SystemC thread, and waits for as long as the command takes.
  virtual void execute(const Descriptor& descriptor) = 0;

  /// The job has no data: the unit must take the same time, and touch no memory.
  bool timing_only() const { return timing_only_; }
  /// Charges traffic to the running command.
  void count_dram_bytes(int64_t bytes) { activity_.spans.back().dram_bytes += bytes; }

 private:
  Response transport(Payload& payload, sc_core::sc_time& delay) override;

  bool timing_only_ = false;
  Cycles job_start_ = 0;
  UnitActivity activity_;
};

/// A unit that reads its operands as a command starts and writes its result as it ends, so a
/// dependency that the driver left out gives wrong values.
class ComputeUnit : public Unit {
 protected:
  using Unit::Unit;

  virtual Cycles duration(const Descriptor& descriptor) const = 0;
  /// Fills `result` and returns its address in SRAM.
  virtual uint32_t compute(const Descriptor& descriptor, std::vector<std::byte>& result) = 0;

 private:
  void execute(const Descriptor& descriptor) override;

  std::vector<std::byte> result_;
};

}  // namespace opsweep::sim
