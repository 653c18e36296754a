#include "core/ops/recurrent.h"

#include <algorithm>
#include <cmath>

#include "core/ops/operands.h"
#include "reference_ops/float/bounded.h"
#include "reference_ops/float/portable_math.h"

namespace opsweep {
namespace {

using Vector = std::vector<Bounded>;

std::function<double(double)> function_of(const RecurrentActivation& activation) {
  using Formula = double (*)(double x, double alpha, double beta);
  static const std::map<std::string, Formula> formulas{
      {"Relu", [](double x, double, double) { return std::max(x, 0.0); }},
      {"Tanh", [](double x, double, double) { return portable_tanh(x); }},
      {"Sigmoid", [](double x, double, double) { return portable_sigmoid(x); }},
      {"Affine", [](double x, double a, double b) { return a * x + b; }},
      {"LeakyRelu", [](double x, double a, double) { return x < 0 ? a * x : x; }},
      {"ThresholdedRelu", [](double x, double a, double) { return x < a ? 0 : x; }},
      {"ScaledTanh", [](double x, double a, double b) { return a * portable_tanh(b * x); }},
      {"HardSigmoid", [](double x, double a, double b) { return std::clamp(a * x + b, 0.0, 1.0); }},
      {"Elu", [](double x, double a, double) { return x < 0 ? a * portable_expm1(x) : x; }},
      {"Softsign", [](double x, double, double) { return x / (1 + std::abs(x)); }},
      {"Softplus",
       [](double x, double, double) {
         return std::max(x, 0.0) + portable_log1p(portable_exp(-std::abs(x)));
       }},
  };
  return [formula = formulas.at(activation.name), activation](double x) {
    return formula(x, activation.alpha, activation.beta);
  };
}

struct State {
  Vector hidden;
  Vector cell;
};

/// One direction's weights, and the step that they define. Sums run in binary64, in index order.
class Cell {
 public:
  Cell(const NodeView& node, const Recurrence& sizes, int64_t direction)
      : size_(sizes.hidden),
        gates_(sizes.gates),
        type_(node.input(0).dtype),
        clip_(node.has("clip") ? node.real("clip") : INFINITY),
        linear_before_reset_(flag_of(node, "linear_before_reset")),
        coupled_(flag_of(node, "input_forget")) {
    const auto part = [&](size_t i, int64_t length) {
      std::vector<double> values(length);
      for (int64_t j = 0; j < length && node.has_input(i); ++j) {
        values[j] = node.data(i).real(direction * length + j);
      }
      return values;
    };
    w_ = part(recurrent_input::w, gates_ * size_ * sizes.inputs);
    r_ = part(recurrent_input::r, gates_ * size_ * size_);
    bias_ = part(recurrent_input::bias, 2 * gates_ * size_);
    peepholes_ = part(recurrent_input::peepholes,
                      node.has_input(recurrent_input::peepholes) ? 3 * size_ : 0);
    const int64_t count = std::ssize(sizes.activations) / sizes.directions;
    for (int64_t i = 0; i < count; ++i) {
      functions_.push_back(function_of(sizes.activations[direction * count + i]));
    }
  }

  State step(const Vector& x, const State& before) const {
    return gates_ == 4 ? lstm(x, before) : gates_ == 3 ? gru(x, before) : rnn(x, before);
  }

 private:
  /// The inherited errors add as a random walk: at their worst they would grow without limit.
  Bounded product(const std::vector<double>& matrix, int64_t row, const Vector& vector,
                  double bias) const {
    Terms terms;
    double magnitude = std::abs(bias);
    double squared_error = 0;
    double likely_squared = 0;
    const double* weight = matrix.data() + row * vector.size();
    for (const Bounded& x : vector) {
      terms.take(*weight * x.value);
      magnitude += std::abs(*weight * x.value);
      squared_error += (*weight * x.error) * (*weight * x.error);
      likely_squared += *weight * *weight * x.likely_squared;
      ++weight;
    }
    terms.take(bias);
    return Bounded(terms.sum, type_, std::sqrt(squared_error), likely_squared)
        .summed(std::ssize(vector), magnitude, terms);
  }

  Bounded from_input(int64_t gate, int64_t unit, const Vector& x) const {
    return product(w_, gate * size_ + unit, x, bias_[gate * size_ + unit]);
  }

  Bounded from_state(int64_t gate, int64_t unit, const Vector& hidden) const {
    return product(r_, gate * size_ + unit, hidden, bias_[(gates_ + gate) * size_ + unit]);
  }

  Bounded activate(size_t function, const Bounded& x, double clip) const {
    return through([&](double v) { return functions_[function](std::clamp(v, -clip, clip)); }, x, 4,
                   2);
  }

  Bounded gate(size_t function, int64_t gate, int64_t unit, const Vector& x,
               const Vector& hidden) const {
    return activate(function, from_input(gate, unit, x) + from_state(gate, unit, hidden), clip_);
  }

  State rnn(const Vector& x, const State& before) const {
    State after;
    for (int64_t unit = 0; unit < size_; ++unit) {
      after.hidden.push_back(gate(0, 0, unit, x, before.hidden));
    }
    return after;
  }

  /// The gates are stored as update, reset, candidate.
  State gru(const Vector& x, const State& before) const {
    Vector resets;
    Vector gated;
    for (int64_t unit = 0; unit < size_; ++unit) {
      resets.push_back(gate(0, 1, unit, x, before.hidden));
      gated.push_back(resets[unit] * before.hidden[unit]);
    }
    State after;
    for (int64_t unit = 0; unit < size_; ++unit) {
      const Bounded update = gate(0, 0, unit, x, before.hidden);
      const Bounded recalled = linear_before_reset_
                                   ? resets[unit] * from_state(2, unit, before.hidden)
                                   : from_state(2, unit, gated);
      const Bounded candidate = activate(1, from_input(2, unit, x) + recalled, clip_);
      after.hidden.push_back((1 - update) * candidate + update * before.hidden[unit]);
    }
    return after;
  }

  /// The gates are stored as input, output, forget, candidate. Only they are clipped.
  State lstm(const Vector& x, const State& before) const {
    State after;
    for (int64_t unit = 0; unit < size_; ++unit) {
      const auto peeping = [&](int64_t gate, const Bounded& cell) {
        const Bounded sum = from_input(gate, unit, x) + from_state(gate, unit, before.hidden);
        return activate(0, peepholes_.empty() ? sum : sum + cell * peepholes_[gate * size_ + unit],
                        clip_);
      };
      const Bounded& held = before.cell[unit];
      const Bounded input = peeping(0, held);
      const Bounded forget = coupled_ ? 1 - input : peeping(2, held);
      const Bounded cell = forget * held + input * gate(1, 3, unit, x, before.hidden);
      after.cell.push_back(cell);
      after.hidden.push_back(peeping(1, cell) * activate(2, cell, INFINITY));
    }
    return after;
  }

  int64_t size_;
  int64_t gates_;
  DType type_;
  double clip_;
  bool linear_before_reset_;
  bool coupled_;
  std::vector<double> w_;
  std::vector<double> r_;
  std::vector<double> bias_;
  std::vector<double> peepholes_;
  std::vector<std::function<double(double)>> functions_;
};

/// Zeros if the node lacks the input.
Vector row_of(const NodeView& node, size_t input, int64_t first, int64_t length) {
  Vector row(length, {0, node.input(0).dtype});
  if (node.has_input(input)) {
    const Tensor& values = node.data(input);
    for (int64_t i = 0; i < length; ++i) {
      row[i].value = values.real(first + i);
    }
  }
  return row;
}

/// Past a sequence's length Y stays zero, and so do the final states of an empty one.
void recur(const NodeView& node, const Emit& emit) {
  const Recurrence sizes = recurrence_of(node);
  const auto emit_row = [&](size_t output, int64_t first, const Vector& row) {
    for (int64_t i = 0; i < std::ssize(row); ++i) {
      emit(output, first + i, row[i]);
    }
  };
  for (int64_t direction = 0; direction < sizes.directions; ++direction) {
    const Cell cell(node, sizes, direction);
    for (int64_t sample = 0; sample < sizes.batch; ++sample) {
      const int64_t length = node.has_input(recurrent_input::sequence_lens)
                                 ? node.data(recurrent_input::sequence_lens).integer(sample)
                                 : sizes.steps;
      node.require(0 <= length && length <= sizes.steps, "a length of {} is outside [0, {}]",
                   length, sizes.steps);
      const int64_t first = sizes.state_row(direction, sample);
      State state{row_of(node, recurrent_input::initial_h, first, sizes.hidden),
                  row_of(node, recurrent_input::initial_c, first, sizes.hidden)};
      for (int64_t i = 0; i < length; ++i) {
        const int64_t step = sizes.is_reversed(direction) ? length - 1 - i : i;
        state = cell.step(row_of(node, 0, sizes.input_row(step, sample), sizes.inputs), state);
        emit_row(0, sizes.output_row(step, direction, sample), state.hidden);
      }
      if (length > 0) {
        emit_row(1, first, state.hidden);
        emit_row(2, first, state.cell);
      }
    }
  }
}

FloatKernel recurrent_kernel() {
  FloatKernel kernel = bounded_kernel(recur);
  kernel.stores_steps = true;
  return kernel;
}

const bool registered = float_kernels().add({
    {"GRU", recurrent_kernel()},
    {"LSTM", recurrent_kernel()},
    {"RNN", recurrent_kernel()},
});

}  // namespace
}  // namespace opsweep
