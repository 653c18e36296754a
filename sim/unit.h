#pragma once

#include <vector>

#include "core/cycles.h"
#include "sim/descriptor.h"
#include "sim/sockets.h"

namespace opsweep::sim {

/// A block that executes descriptors. Writing one to its socket blocks until it is done.
class Unit : public Target {
 public:
  Initiator sram{"sram"};

  int64_t commands() const { return commands_; }
  Cycles busy_cycles() const { return busy_cycles_; }

 protected:
  using Target::Target;

  /// Runs in a SystemC thread, and waits for as long as the command takes.
  virtual void execute(const Descriptor& descriptor) = 0;

 private:
  bool transport(Payload& payload, sc_core::sc_time& delay) override;

  int64_t commands_ = 0;
  Cycles busy_cycles_ = 0;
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
