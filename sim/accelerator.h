#pragma once

#include "sim/bus.h"
#include "sim/dma.h"
#include "sim/memory.h"
#include "sim/sequencer.h"
#include "sim/sram_ports.h"

namespace opsweep::sim {

/// A sequencer, three DMA engines, SRAM and the compute units, behind one port to DRAM.
class Accelerator {
 public:
  explicit Accelerator(const Design& design);

  /// Its registers: see register_map.h.
  auto& control() { return sequencer_.socket; }
  Initiator& dram() { return bus_.memory; }
  sc_core::sc_out<bool>& interrupt() { return sequencer_.interrupt; }

  /// Wipes SRAM, and starts the counters.
  void begin_job(Fidelity fidelity = Fidelity::values);
  /// What it has done since. Throws the cause if the error register is set.
  Activity end_job();

 private:
  /// By queue.
  std::map<uint8_t, Unit*> units();

  Memory sram_;
  SramPorts sram_ports_;
  Bus bus_;
  Dma load_;
  Dma store_;
  Dma prefetch_;
  std::vector<std::unique_ptr<Unit>> compute_;
  Sequencer sequencer_;
  Cycles job_start_ = 0;
  int64_t bytes_before_ = 0;
};

}  // namespace opsweep::sim
