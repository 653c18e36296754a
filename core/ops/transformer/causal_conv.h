#pragma once

#include "core/ops/operator.h"

namespace opsweep {

namespace causal_conv_input {
enum : uint8_t { x, weights, bias, past_state };
}

/// The sizes and settings of a CausalConvWithState.
struct CausalConv {
  int64_t batch = 1;
  int64_t channels = 1;
  int64_t length = 1;
  int64_t kernel = 1;
  bool silu = false;
  int64_t dilation = 1;

  /// The positions before the input that the first output reads.
  int64_t history() const { return (kernel - 1) * dilation; }
};

CausalConv causal_conv_of(const NodeView& node);

}  // namespace opsweep
