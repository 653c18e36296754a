#pragma once

#include "core/ops/transformer/heads.h"

namespace opsweep {

namespace attention_input {
enum : uint8_t { query, key, value, mask, past_key, past_value, nonpad_kv_seqlen };
}

namespace attention_output {
enum : uint8_t { y, present_key, present_value, scores };
}

/// What the output `scores` holds: the values of qk_matmul_output_mode.
enum class ScoreStage : uint8_t { scaled, capped, masked, softmax };

/// The sizes and settings of an Attention, as ONNX 1.23's errata correct both its versions: a
/// causal mask ends at the last key that is not padding, and a query that sees no key gives zeros.
struct Attention : GroupedHeads {
  /// Keys and values that come before the new ones.
  int64_t past = 0;
  double scale = 1;
  /// 0 for none.
  double softcap = 0;
  bool causal = false;
  DType softmax_type = DType::float32;
  ScoreStage stage = ScoreStage::scaled;
  /// The keys that the mask covers. It hides any that follow.
  int64_t mask_length = 0;
  /// How many keys before and after its own place a query sees; −1 for any number.
  int64_t left_window = -1;
  int64_t right_window = -1;

  int64_t total() const { return past + key.length; }
  Heads past_key() const { return {key.batch, key.count, past, key.size}; }
  Heads past_value() const { return {value.batch, value.count, past, value.size}; }
  Heads present_key() const { return {key.batch, key.count, total(), key.size}; }
  Heads present_value() const { return {value.batch, value.count, total(), value.size}; }
  Heads scores() const { return {query.batch, query.count, query.length, total()}; }
  /// What the mask broadcasts to.
  Heads mask() const { return {query.batch, query.count, query.length, mask_length}; }

  /// How many keys, from the first, a query may see, whatever the mask's values. `unpadded` is the
  /// sample's nonpad_kv_seqlen, if the node has that input.
  int64_t visible_keys(int64_t position, std::optional<int64_t> unpadded = {}) const;
  /// Whether the sliding window, which hides keys besides, lets a query see this one.
  bool is_in_window(int64_t position, int64_t key_index, std::optional<int64_t> unpadded) const;
};

Attention attention_of(const NodeView& node);

}  // namespace opsweep
