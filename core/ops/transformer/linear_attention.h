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

  /// One for each value head, with a row for each element of a key and a column for each element
  /// of a value.
  Heads state() const { return {key.batch, value.count, key.size, value.size}; }
  /// From opset 29 consecutive value heads may share a query and a key head, in place of groups.
  int64_t values_per_key() const { return value.count / key.count; }
  Heads results() const {
    return {query.batch, query.count * values_per_key(), query.length, value.size, true};
  }
};

LinearAttention linear_attention_of(const NodeView& node);

}  // namespace opsweep
