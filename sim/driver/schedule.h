#pragma once

#include <vector>

#include "sim/driver/hazards.h"
#include "sim/faults.h"

namespace opsweep::sim {

/// A command as a driver emitted it, with the memory that it touches.
struct Step {
  Descriptor descriptor;
  uint32_t node = 0;
  std::vector<Range> sram_reads;
  std::vector<Range> sram_writes;
  std::vector<Range> dram_reads;
  std::vector<Range> dram_writes;
};

/// The place of one array in DRAM.
struct Region {
  Range range;
  /// Only DMA transfers touch it, and the host does not, so it could lie in SRAM instead.
  bool movable = true;
  /// The host writes it and nothing changes it.
  bool constant = false;
};

/// The index of the region that holds an address. Regions are in order of address.
size_t region_at(const std::vector<Region>& regions, int64_t address);

/// Erases the stores to regions that neither a command nor the host reads.
void drop_unread_stores(std::vector<Step>& steps, const std::vector<Region>& regions);

/// Moves regions into `space` for as long as they are in use, and redirects their transfers. Those
/// that save the most traffic for the room and time that they take go first.
void keep_in_sram(std::vector<Step>& steps, const std::vector<Region>& regions, Range space,
                  const ActiveFault& fault = {});

/// Gives each of the steps, which are in serial order, the dependencies that its memory implies.
void derive_dependencies(std::vector<Step>& steps);

/// The descriptor list, with each prefetch moved up to just after the commands that it waits for.
std::vector<Descriptor> list_with_early_prefetches(const std::vector<Step>& steps);

}  // namespace opsweep::sim
