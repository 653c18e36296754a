#pragma once

#include "core/ops/transformer/heads.h"

namespace opsweep {

namespace rotary_input {
enum : uint8_t { x, cos_cache, sin_cache, position_ids };
}

/// The sizes and settings of a RotaryEmbedding. It turns pairs (a, b) of each vector's first
/// elements into (a·cos − b·sin, a·sin + b·cos), and copies the rest.
struct Rotary {
  Heads input;
  /// Also the length of a row of the caches.
  int64_t pairs = 0;
  bool interleaved = false;
  /// All samples have the positions, or the rows of the caches, of the first.
  bool shares_positions = false;

  /// Where a pair's elements are in their vector.
  int64_t first(int64_t pair) const { return interleaved ? 2 * pair : pair; }
  int64_t second(int64_t pair) const { return interleaved ? 2 * pair + 1 : pairs + pair; }
  /// A token's index in position_ids or, without that input, its row of the caches.
  int64_t token(int64_t sample, int64_t position) const {
    return shares_positions ? position : sample * input.length + position;
  }
};

Rotary rotary_of(const NodeView& node);

}  // namespace opsweep
