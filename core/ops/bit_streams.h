#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// How Pack and Unpack lay codes in words: each group of codes is the digits of a number, and the
/// numbers follow each other bit by bit. Digits and bits start from the least significant.
struct BitStream {
  uint64_t radix = 2;
  int64_t group_size = 1;
  /// radix ^ group_size
  uint64_t group_values = 2;
  int64_t group_bits = 1;
  int64_t word_bits = 8;

  int64_t words_for(int64_t codes) const {
    return ceil_div(ceil_div(codes, group_size) * group_bits, word_bits);
  }
};

BitStream bit_stream_of(const NodeView& node, DType words);

}  // namespace opsweep
