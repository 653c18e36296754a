#pragma once

#include <vector>

#include "sim/sockets.h"

namespace opsweep::sim {

/// DRAM or SRAM. It takes no time itself: the bus and the units account for that. Between jobs it
/// is filled with a pattern, so that no job sees another's data and an element that was never
/// written stands out.
class Memory : public Target {
 public:
  Memory(const sc_core::sc_module_name& name, size_t size);

  /// Sets the size and fills it all, for the host to write.
  std::span<std::byte> reset(size_t size);

  /// Fills what has been reached through the socket, which for a small job is little.
  void wipe();

 private:
  static constexpr size_t page_bytes = 4096;

  Response transport(Payload& payload, sc_core::sc_time& delay) override;
  bool grant(Payload& payload, tlm::tlm_dmi& dmi) override;
  /// Notes that the pages of the bytes from `first` to `last` are to be wiped.
  void reach(uint64_t first, uint64_t last);

  std::vector<std::byte> bytes_;
  std::vector<uint8_t> reached_pages_;
};

}  // namespace opsweep::sim
