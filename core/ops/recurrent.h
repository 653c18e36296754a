#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The inputs of RNN, GRU and LSTM by position.
namespace recurrent_input {
enum : uint8_t { x, w, r, bias, sequence_lens, initial_h, initial_c, peepholes };
}

struct RecurrentActivation {
  std::string name;
  double alpha = 0;
  double beta = 0;
};

/// The sizes and settings of an RNN, GRU or LSTM.
struct Recurrence {
  /// 1, 3 or 4.
  int64_t gates = 1;
  int64_t steps = 1;
  int64_t batch = 1;
  int64_t inputs = 1;
  int64_t hidden = 1;
  int64_t directions = 1;
  bool only_reverse = false;
  bool batch_first = false;
  /// As many for each direction, with their defaults filled in.
  std::vector<RecurrentActivation> activations;

  bool is_reversed(int64_t direction) const { return only_reverse || direction == 1; }
  /// The offsets of a row in X, in a state, and in Y.
  int64_t input_row(int64_t step, int64_t sample) const {
    return (batch_first ? sample * steps + step : step * batch + sample) * inputs;
  }
  int64_t state_row(int64_t direction, int64_t sample) const {
    return (batch_first ? sample * directions + direction : direction * batch + sample) * hidden;
  }
  int64_t output_row(int64_t step, int64_t direction, int64_t sample) const {
    return (batch_first ? (sample * steps + step) * directions + direction
                        : (step * directions + direction) * batch + sample) *
           hidden;
  }
};

Recurrence recurrence_of(const NodeView& node);

}  // namespace opsweep
