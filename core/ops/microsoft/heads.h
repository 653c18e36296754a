#pragma once

// The steps that the attention operators share. Tokens are [batch, token, head, channel], and
// heads are [batch, head, token, channel].

#include "core/ops/microsoft/contrib.h"

namespace opsweep::microsoft {

struct AttentionSizes {
  int64_t batch = 1;
  int64_t queries = 1;
  /// The keys that the queries may see, those of the past included.
  int64_t keys = 1;
  int64_t heads = 1;
  int64_t key_heads = 1;
  int64_t head_size = 1;
  int64_t value_size = 1;
};

/// Gives the operator the features and the terms that follow from its sizes.
Operator with_sizes(Operator op, AttentionSizes (*sizes_of)(const NodeView&));

/// The size of each of `heads` equal parts of `width` channels.
int64_t head_size_of(const NodeView& node, int64_t width, int64_t heads);

/// Requires input `i`, if it is there, to have a term for each score.
void require_score_bias(const NodeView& node, size_t i, const AttentionSizes& sizes);

/// From [batch, token, head × channel] to tokens.
std::string split_heads(Parts& parts, const std::string& name, int64_t heads);
/// From tokens to heads, or back.
std::string swap_heads(Parts& parts, const std::string& name);

/// What happens to the scaled scores before they become shares, in this order. Empty names and
/// a cap of 0 do nothing.
struct Scoring {
  double cap = 0;
  Names terms;
  /// Truth values that broadcast to the scores. The other keys get no share.
  std::string visible;
  /// For each head, one more score, whose share goes nowhere.
  std::string sink;
};

/// Takes heads and returns [batch, query, head × channel]. Scores are scaled by the node's `scale`.
std::string add_attention(const NodeView& node, Parts& parts, const std::string& queries,
                          const std::string& keys, const std::string& values,
                          const Scoring& scoring);

/// Turns pairs of the leading channels of tokens by the angles in one row of the two tables.
/// `positions` is [batch or 1, token].
std::string add_rotation(Parts& parts, const std::string& tokens, const std::string& positions,
                         const std::string& cosines, const std::string& sines, bool interleaved);

/// Checks the tables at inputs `i` and `i + 1`, which turn at most `head_size` channels.
void require_angle_tables(const NodeView& node, size_t i, int64_t head_size);

}  // namespace opsweep::microsoft
