#pragma once

#include "sim/sockets.h"

namespace opsweep::sim {

/// DRAM or SRAM. It takes no time itself: the bus and the units account for that.
class Memory : public Target {
 public:
  Memory(const sc_core::sc_module_name& name, size_t size);

  /// Sets the size and fills the memory with a pattern, so that no job sees another's data and
  /// an element that was never written stands out.
  void reset(size_t size);
  std::span<std::byte> direct() override { return bytes_; }

 private:
  bool transport(Payload& payload, sc_core::sc_time& delay) override;

  std::vector<std::byte> bytes_;
};

}  // namespace opsweep::sim
