#pragma once

#include "sim/platform.h"
#include "sim/unit.h"

namespace opsweep::sim {

/// Executes Transfer commands in one direction. A command costs DRAM's latency once, then the bus
/// time of its bursts. One that addresses the SRAM window stays on the chip, where it reads
/// and writes each byte as fast as SRAM allows.
class Dma : public Unit {
 public:
  enum class Direction { load, store };
  static constexpr int64_t burst_bytes = bus_turn_bytes;

  Dma(const sc_core::sc_module_name& name, Direction direction, const MemorySystem& memory)
      : Unit(name), direction_(direction), memory_(memory) {}

  Initiator bus{"bus"};
  Initiator* bus_port() override { return &bus; }

 private:
  void execute(const Descriptor& descriptor) override;
  /// What the engine does to the side of a transfer that is not its block of SRAM.
  Access far_access() const { return direction_ == Direction::load ? Access::read : Access::write; }
  std::span<std::byte> block_of(const Transfer& transfer);
  /// The first run, if `far` grants direct access to them all at addresses that start from `base`.
  std::byte* direct_runs(const Transfer& transfer, Initiator& far, uint64_t base);
  /// Copies the runs if it does.
  bool move_directly(const Transfer& transfer, Initiator& far, uint64_t base);
  /// Copies the runs of a rolling buffer, as if its two ends were joined.
  void move_around(const Transfer& transfer);
  void move_within_sram(const Transfer& transfer);
  void move_over_bus(const Transfer& transfer);
  /// Sends a payload for each burst of each run, with its data or for its time alone.
  void send_bursts(const Transfer& transfer, Fidelity fidelity);

  Direction direction_;
  MemorySystem memory_;
};

}  // namespace opsweep::sim
