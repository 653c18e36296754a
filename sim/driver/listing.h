#pragma once

// A job as a driver writes it: commands that run one after another, on arrays that all lie in DRAM
// and on buffers that have no address yet.

#include <span>
#include <vector>

#include "sim/descriptor.h"
#include "sim/driver/view.h"
#include "sim/work.h"

namespace opsweep::sim {

/// The limits that a driver cuts its arrays to.
struct Tiling {
  /// A driver uses no more buffers than this at once.
  static constexpr int64_t most_buffers = 10;

  int64_t tile_bytes = 0;
  /// Of one load of constants. With 0 they take the tiles' buffers, as the smallest SRAMs need.
  int64_t constant_bytes = 0;
};

constexpr int64_t sram_alignment = 64;

/// The place of one array in DRAM.
struct Region {
  Range range;
  /// Only DMA transfers touch it, and the host does not, so it could lie in SRAM instead.
  bool movable = true;
  /// The host writes it and nothing changes it.
  bool constant = false;
};

/// The index of the region that holds an address. Regions are in order of address.
uint32_t region_at(const std::vector<Region>& regions, int64_t address);

struct Touch {
  uint32_t region = 0;
  Range range{};
  bool writes = false;
};

/// One command, with the memory that it touches.
struct Step {
  /// A transfer's SRAM address counts from the start of its buffer.
  Descriptor descriptor;
  uint32_t node = 0;
  /// A bit for each 32-bit word of the body that holds a buffer's number in place of its address.
  uint32_t buffer_words = 0;
  /// Buffers, by number. Number 0 is none.
  std::vector<uint32_t> reads;
  uint32_t written = 0;
  /// A transfer has exactly one.
  std::vector<Touch> touches;
  Work work;

  bool is_transfer() const { return is_dma_queue(descriptor.queue); }
};

struct BufferSize {
  int64_t bytes = 0;
  /// It has a place of its own, and not one of the tiles' equal buffers.
  bool holds_constants = false;
};

struct Listing {
  std::vector<Step> steps;
  std::vector<Region> regions;
  std::vector<BufferSize> buffers{1};

  /// Of the largest buffer of one kind.
  int64_t largest_buffer(bool holds_constants) const;
  /// The SRAM that the tiles' buffers take, unless more than usual are in use at once.
  int64_t tile_space() const;
  int64_t usual_tile_buffers() const;
};

/// Erases the stores to regions that neither a command nor the host reads.
void drop_unread_stores(Listing& listing);

/// Indices of steps, in the order in which they are to run.
using Order = std::vector<uint32_t>;

Order serial_order(const Listing& listing);

/// The first and last places in an order at which something is in use.
struct Life {
  size_t first = SIZE_MAX;
  size_t last = 0;

  bool is_used() const { return first != SIZE_MAX; }
  void include(size_t place) { *this = {std::min(first, place), std::max(last, place)}; }
};

std::vector<Life> lives_of_buffers(const Listing& listing, const Order& order);

}  // namespace opsweep::sim
