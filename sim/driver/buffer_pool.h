#pragma once

#include <deque>
#include <map>

#include "sim/driver/hazards.h"
#include "sim/driver/program.h"

namespace opsweep::sim {

/// Divides SRAM into three: equal buffers for tiles, a ring that constants are prefetched into, and
/// the rest, where whole activations stay between layers. A small SRAM has only the buffers.
class BufferPool {
 public:
  BufferPool(int64_t sram_bytes, double ring_share);

  int64_t buffer_bytes() const { return buffer_bytes_; }
  /// A third of the ring, so that a stretch never lands on the one before it.
  int64_t largest_in_ring() const;
  Range activation_space() const { return activation_space_; }

  /// The tile buffer that has been free the longest.
  Buffer allocate(int width, int64_t elements);
  /// The next stretch of the ring that nobody holds, if there is one.
  std::optional<Buffer> allocate_in_ring(int width, int64_t elements);

 private:
  int64_t buffer_bytes_;
  Range ring_{};
  Range activation_space_{};
  std::deque<uint32_t> free_buffers_;
  int64_t ring_head_ = 0;
  /// The end of each stretch that is held, by its beginning.
  std::map<int64_t, int64_t> held_;
};

}  // namespace opsweep::sim
