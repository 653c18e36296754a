#pragma once

#include "sim/unit.h"

namespace opsweep::sim {

/// Executes Transfer commands in one direction. A command costs DRAM's latency once, then the bus
/// time of its bursts.
class Dma : public Unit {
 public:
  enum class Direction { load, store };
  static constexpr size_t burst_bytes = 4096;

  Dma(const sc_core::sc_module_name& name, Direction direction, Cycles latency)
      : Unit(name), direction_(direction), latency_(latency) {}

  Initiator bus{"bus"};

 private:
  void execute(const Descriptor& descriptor) override;

  Direction direction_;
  Cycles latency_;
};

}  // namespace opsweep::sim
