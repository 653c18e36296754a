#pragma once

#include <functional>
#include <vector>

#include "sim/activity.h"
#include "sim/descriptor.h"
#include "sim/sockets.h"
#include "sim/work.h"

namespace opsweep::sim {

class Bus;
class SramPorts;

/// A block that executes descriptors. Writing one to its socket blocks until it is done.
class Unit : public Target {
 public:
  Initiator sram{"sram"};

  /// For a unit that reaches DRAM itself: the socket that the platform binds to the bus.
  virtual Initiator* bus_port() { return nullptr; }

  /// From now on it contends for SRAM's bandwidth, and counts its use of this bus. Alone, it has
  /// all the bandwidth that it asks for.
  void share(SramPorts& ports, const Bus& bus);

  void begin_job(bool timing_only);
  /// What it has done since begin_job.
  UnitActivity end_job();

 protected:
  using Target::Target;

  /// Runs in a SystemC thread, and waits for as long as the command takes.
  virtual void execute(const Descriptor& descriptor) = 0;

  /// The job has no data: the unit must take the same time, and touch no memory.
  bool timing_only() const { return timing_only_; }
  /// Waits for `unhindered`, or longer if SRAM cannot move the bytes in that time.
  void use_sram(int64_t bytes, const sc_core::sc_time& unhindered);
  /// Takes one turn on the bus, and waits until it is over. `send` adds its accesses' time to the
  /// delay that it is given. Meanwhile so many bytes enter or leave SRAM.
  void use_bus(int64_t sram_bytes, const std::function<void(sc_core::sc_time&)>& send);

 private:
  Response transport(Payload& payload, sc_core::sc_time& delay) override;

  bool timing_only_ = false;
  Cycles job_start_ = 0;
  UnitActivity activity_;
  SramPorts* ports_ = nullptr;
  const Bus* bus_ = nullptr;
  /// Of the running command.
  sc_core::sc_time bus_wait_;
  sc_core::sc_time sram_wait_;
};

/// A unit that reads its operands as a command starts and writes its result as it ends, so a
/// dependency that the driver left out gives wrong values.
class ComputeUnit : public Unit {
 protected:
  using Unit::Unit;

  /// It is asked after `compute`.
  virtual Work work(const Descriptor& descriptor) const = 0;
  /// Fills `result` and returns its address in SRAM.
  virtual uint32_t compute(const Descriptor& descriptor, std::vector<std::byte>& result) = 0;

 private:
  void execute(const Descriptor& descriptor) override;

  std::vector<std::byte> result_;
};

}  // namespace opsweep::sim
