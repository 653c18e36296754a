#include <algorithm>

#include "core/ops/operands.h"
#include "core/ops/recurrent.h"
#include "reference_ops/fixed/bpu/requantiser.h"
#include "reference_ops/fixed/bpu/table.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

namespace at = recurrent_input;

using Row = std::vector<int64_t>;

constexpr int fraction_bits = 16;
constexpr double q16 = 0x1p-16;
constexpr double q15 = 0x1p-15;

int64_t narrowed(Int128 value) { return saturate(value, DType::int32); }

/// An ONNX function over [−16, 16), from Q16 to Q16.
KnotTable table_of(const char* op, const Arithmetic& arithmetic) {
  const auto function = [op](const Tensor& knots) {
    Graph graph{.opset = newest_opset, .nodes = {{op, op, {"x"}, {"y"}}}, .outputs = {"y"}};
    graph.values["x"] = {.type = knots.type(), .data = knots};
    return evaluate_isolated(graph);
  };
  const int bits = arithmetic.table_bits;
  return {{-(int64_t{1} << 20), 21 - bits, int64_t{1} << bits, q16, q16},
          function,
          arithmetic.rounding};
}

class Lstm {
 public:
  Lstm(const NodeView& node, const Arithmetic& arithmetic)
      : node_(node),
        arithmetic_(arithmetic),
        sizes_(recurrence_of(node)),
        sigmoid_(table_of("Sigmoid", arithmetic)),
        tanh_(table_of("Tanh", arithmetic)),
        bias_(reals_or_zeros(at::bias, 8)),
        peepholes_(reals_or_zeros(at::peepholes, 3)) {}

  void run(int64_t direction, int64_t sample, Outputs out) const {
    const int64_t size = sizes_.hidden;
    const int64_t state = sizes_.state_row(direction, sample);
    Row hidden = row_of(at::initial_h, state, size);
    double hidden_scale = node_.has_input(at::initial_h) ? node_.input(at::initial_h).scale() : q15;
    Row cell = row_of(at::initial_c, state, size);
    for (int64_t& value : cell) {
      value = value == 0 ? 0 : in_q16(value, node_.input(at::initial_c).scale());
    }
    for (int64_t i = 0; i < sizes_.steps; ++i) {
      const int64_t step = sizes_.is_reversed(direction) ? sizes_.steps - 1 - i : i;
      const Row x = row_of(at::x, sizes_.input_row(step, sample), sizes_.inputs);
      Row gates(4 * size);
      for (int64_t g = 0; g < 4 * size; ++g) {
        const double* bias = &bias_[direction * 8 * size + g];
        const int64_t forward =
            narrowed(product(at::w, direction, g, x, node_.input(at::x).scale()) +
                     to_fixed(bias[0] + bias[4 * size], fraction_bits));
        gates[g] = narrowed(forward + product(at::r, direction, g, hidden, hidden_scale));
      }
      for (int64_t k = 0; k < size; ++k) {
        hidden[k] = update(direction, gates, k, cell[k]);
      }
      hidden_scale = q15;
      give(out, 0, sizes_.output_row(step, direction, sample), hidden, q15);
    }
    give(out, 1, state, hidden, q15);
    give(out, 2, state, cell, q16);
  }

 private:
  std::vector<double> reals_or_zeros(size_t input, int64_t parts) const {
    return node_.has_input(input) ? dequantise(node_.data(input)).reals()
                                  : std::vector<double>(sizes_.directions * parts * sizes_.hidden);
  }

  Row row_of(size_t input, int64_t first, int64_t count) const {
    Row row(count);
    for (int64_t i = 0; i < count && node_.has_input(input); ++i) {
      row[i] = node_.data(input).integer(first + i);
    }
    return row;
  }

  int64_t in_q16(int64_t value, double unit) const {
    const auto [entry, is_new] = to_q16_.try_emplace(unit);
    if (is_new) {
      entry->second = Multiplier::of(unit / q16, arithmetic_);
    }
    return narrowed(entry->second.apply(value, arithmetic_.rounding));
  }

  int64_t product(size_t input, int64_t direction, int64_t gate, const Row& row,
                  double scale) const {
    const Tensor& weights = node_.data(input);
    int64_t index = (direction * 4 * sizes_.hidden + gate) * std::ssize(row);
    int64_t sum = 0;
    for (const int64_t code : row) {
      sum += code * weights.integer(index++);
    }
    return in_q16(sum, scale * weights.type().scale(gate));
  }

  int64_t times(int64_t a, int64_t b, int shift = fraction_bits) const {
    return narrowed(shift_rounded(Int128{a} * b, shift, arithmetic_.rounding));
  }

  /// Moves one element of the cell on, and returns its hidden state. The gates lie as i, o, f, c.
  int64_t update(int64_t direction, const Row& gates, int64_t k, int64_t& cell) const {
    const int64_t size = sizes_.hidden;
    const int64_t limit =
        node_.has("clip") ? to_fixed(node_.real("clip"), fraction_bits) : INT32_MAX;
    const auto gate = [&](int64_t which) {
      const double peephole = peepholes_[(direction * 3 + which) * size + k];
      const int64_t sum = gates[which * size + k] + times(to_fixed(peephole, fraction_bits), cell);
      return sigmoid_(std::clamp(sum, -limit, limit));
    };
    const int64_t input = gate(0);
    const int64_t forget = flag_of(node_, "input_forget") ? (1 << fraction_bits) - input : gate(2);
    const int64_t candidate = tanh_(std::clamp(gates[3 * size + k], -limit, limit));
    cell = narrowed(times(forget, cell) + times(input, candidate));
    return saturate(times(gate(1), tanh_(cell), fraction_bits + 1), DType::int16);
  }

  void give(Outputs out, size_t index, int64_t first, const Row& row, double unit) const {
    if (node_.has_output(index)) {
      const Requantiser requantise(unit, out[index].type(), arithmetic_);
      for (const int64_t value : row) {
        out[index].set_integer(first++, requantise(value));
      }
    }
  }

  const NodeView& node_;
  const Arithmetic& arithmetic_;
  Recurrence sizes_;
  KnotTable sigmoid_;
  KnotTable tanh_;
  std::vector<double> bias_;
  std::vector<double> peepholes_;
  /// By unit.
  mutable std::map<double, Multiplier> to_q16_;
};

void lstm(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const Recurrence sizes = recurrence_of(node);
  bool is_plain =
      !node.has_input(at::sequence_lens) ||
      std::ranges::count(node.data(at::sequence_lens).integers(), sizes.steps) == sizes.batch;
  for (size_t i = 0; i < sizes.activations.size(); ++i) {
    is_plain = is_plain && sizes.activations[i].name == (i % 3 == 0 ? "Sigmoid" : "Tanh");
  }
  if (!is_plain) {
    return compute_in_float(node, out);
  }
  const Lstm layer(node, arithmetic);
  for (int64_t direction = 0; direction < sizes.directions; ++direction) {
    for (int64_t sample = 0; sample < sizes.batch; ++sample) {
      layer.run(direction, sample, out);
    }
  }
}

const bool registered = fixed_kernels().add({{"bpu/LSTM", lstm}});

}  // namespace
}  // namespace opsweep
