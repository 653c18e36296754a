#pragma once

#include "core/ops/transformer/heads.h"

namespace opsweep {

namespace linear_attention_input {
enum : uint8_t { query, key, value, past_state, decay, beta };
}

/// The sizes and settings of a LinearAttention.
struct LinearAttention : GroupedHeads {
  double scale = 1;
  /// With a gated rule: logarithms of what is kept, one for each head or each element of a key.
  std::optional<Heads> decay;
  /// With a delta rule: the rates of correction, one for each head or one for all.
  std::optional<Heads> beta;
  int64_t chunk_size = 1;

  /// A row for each element of a key, and a column for each element of a value.
  Heads state() const { return {key.batch, key.count, key.size, value.size}; }
};

LinearAttention linear_attention_of(const NodeView& node);

}  // namespace opsweep
