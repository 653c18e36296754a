// LSTM, unrolled into passes. Gates and the cell are 32-bit with 16 bits of fraction, and the
// hidden state is 16-bit with 15.

#include <algorithm>
#include <cmath>

#include "core/ops/operands.h"
#include "core/ops/recurrent.h"
#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/layers/matrix.h"
#include "models/bpu/driver/tables.h"

namespace opsweep::bpu {
namespace {

namespace at = recurrent_input;

constexpr int fraction_bits = 16;
constexpr double unit = 0x1p-16;
constexpr double hidden_unit = 0x1p-15;

const sim::Fault lasting_cell(
    "bpu", "cell_state_survives_the_job",
    "An LSTM's cell state is cleared when the program is loaded, and not at the start of each job.",
    {.op = "LSTM", .reach = Reach::repetition});

/// In the order of ONNX's weights.
enum Gate : uint8_t { input_gate, output_gate, forget_gate, candidate };

void admit_lstm(const Admission& admission) {
  const NodeView& node = admission.node();
  const Recurrence sizes = recurrence_of(node);
  admission.codes({DType::int8}, {DType::int8});
  admission.at_most("batch", sizes.batch, 1);
  admission.at_most("steps", sizes.steps, capacity::batch);
  admission.at_most("dimension", std::max(sizes.inputs, sizes.hidden), capacity::dimension);
  admission.constants({at::w, at::r, at::bias, at::peepholes}, "weights");
  admission.constants({at::sequence_lens}, "sequence lengths");
  admission.require(
      !node.has_input(at::sequence_lens) || node.data(at::sequence_lens).integer(0) == sizes.steps,
      "a sequence that runs to its last step");
  for (size_t i = 0; i < sizes.activations.size(); ++i) {
    admission.require(sizes.activations[i].name == (i % 3 == 0 ? "Sigmoid" : "Tanh"),
                      "the default activations");
  }
}

View reshaped(const View& dense, const Shape& shape) {
  return View::dense(dense.address, dense.width, shape, sim::row_major(shape.size()));
}

class Direction {
 public:
  Direction(const NodeView& node, Job& job, int64_t direction)
      : node_(node), job_(job), direction_(direction) {}

  void lower() {
    const View from_inputs = project_inputs();
    const View recurrent = weights(at::r);
    const View from_hidden_unit = scales(at::r, hidden_unit);
    if (node_.has_input(at::initial_c)) {
      rescale(initial(at::initial_c), node_.input(at::initial_c).scale() / unit, cell_);
    } else {
      fill(job_, 0, cell_);
      job_.config().fault.inject(lasting_cell,
                                 [&] { cell_ = job_.table(std::vector<int32_t>(sizes_.hidden)); });
    }
    for (int64_t i = 0; i < sizes_.steps; ++i) {
      const int64_t step = sizes_.is_reversed(direction_) ? sizes_.steps - 1 - i : i;
      if (i > 0) {
        project(hidden_.with_rank(2), recurrent, from_hidden_unit, gates_.with_rank(2));
      } else if (node_.has_input(at::initial_h)) {
        project(initial(at::initial_h).with_rank(2), recurrent,
                scales(at::r, node_.input(at::initial_h).scale()), gates_.with_rank(2));
      } else {
        fill(job_, 0, gates_);
      }
      combine(job_, {}, gates_, from_inputs.without_axis(0, step), gates_);
      advance_state();
      give(0, hidden_, hidden_unit, step);
    }
    give(1, hidden_, hidden_unit);
    give(2, cell_, unit);
  }

 private:
  View dense_input(size_t i) { return as_row_major(job_, job_.input(node_, i, sim::row_major(3))); }
  View weights(size_t i) { return dense_input(i).without_axis(0, direction_); }
  View initial(size_t i) {
    return reshaped(dense_input(i), {sizes_.directions, sizes_.hidden}).without_axis(0, direction_);
  }

  View scales(size_t weights, double data_scale) {
    std::vector<ChannelParameters> rows(4 * sizes_.hidden);
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      rows[i].scale = encode_scale(data_scale * node_.input(weights).scale(i) / unit);
    }
    return job_.table(rows);
  }

  /// This direction's part of a constant, as the sum of its `halves`; zeros if it is absent.
  View constants(size_t input, int64_t length, int64_t halves) {
    std::vector<double> values(sizes_.directions * halves * length);
    values = node_.has_input(input) ? decode_constant(node_, input) : values;
    std::vector<int32_t> codes;
    for (int64_t i = 0; i < length; ++i) {
      const double* own = &values[direction_ * halves * length + i];
      codes.push_back(encode_integer((own[0] + (halves > 1 ? own[length] : 0)) / unit));
    }
    return job_.table(codes);
  }

  void project(const View& rows, const View& matrix, const View& parameters, const View& output) {
    convolve(job_, as_convolution(rows.with_rank(3), matrix.with_rank(3), parameters,
                                  output.with_rank(3)));
  }

  /// W·x plus both biases, for all steps at once.
  View project_inputs() {
    const View sums = job_.scratch(4, {sizes_.steps, 4 * sizes_.hidden});
    const View x = reshaped(dense_input(at::x), {sizes_.steps, sizes_.inputs});
    const View matrix = weights(at::w);
    project(x, matrix, scales(at::w, node_.input(at::x).scale()), sums);
    combine(job_, {}, sums, constants(at::bias, 4 * sizes_.hidden, 2), sums);
    return sums;
  }

  void rescale(const View& from, double factor, const View& to) {
    combine(job_, {.blend = as_blend(encode_scale(factor))}, from, std::nullopt, to);
  }

  void multiply(const View& a, const View& b, const View& product, int shift = fraction_bits) {
    combine(job_, {.blend = {1, 0, shift}, .combination = Combination::product}, a, b, product);
  }

  View part(const View& all, Gate gate) const {
    return all.sliced(0, gate * sizes_.hidden, sizes_.hidden);
  }

  /// Adds the gate's peephole, clips, and applies its function, all in place.
  View activate(Gate which) {
    View gate = part(gates_, which);
    if (node_.has_input(at::peepholes) && which != candidate) {
      multiply(part(peepholes_, which), cell_, spare_);
      combine(job_, {}, gate, spare_, gate);
    }
    if (node_.has("clip")) {
      const int32_t limit = encode_integer(node_.real("clip") / unit);
      combine(job_, {.low = -limit, .high = limit}, gate, std::nullopt, gate);
    }
    const FunctionTable& table = which == candidate ? tanh_ : sigmoid_;
    look_up(job_, table.command, table.knots, gate, gate);
    return gate;
  }

  void advance_state() {
    const View admitted = activate(input_gate);
    const View kept = part(gates_, forget_gate);
    if (flag_of(node_, "input_forget")) {
      combine(job_, {.blend = {-1, 1, 0}}, admitted, job_.table(std::vector{1 << fraction_bits}),
              kept);
    } else {
      activate(forget_gate);
    }
    multiply(admitted, activate(candidate), spare_);
    multiply(kept, cell_, cell_);
    combine(job_, {}, cell_, spare_, cell_);
    const View shown = activate(output_gate);
    look_up(job_, tanh_.command, tanh_.knots, cell_, spare_);
    multiply(shown, spare_, hidden_, fraction_bits + 1);
  }

  void give(size_t index, const View& state, double state_unit, int64_t step = 0) {
    if (node_.has_output(index)) {
      const TensorType& type = node_.output(index);
      const View output = job_.output(node_, index, sim::row_major(type.shape.size()));
      rescale(state, state_unit / type.scale(),
              reshaped(output, {type.elements() / sizes_.hidden, sizes_.hidden})
                  .without_axis(0, step * sizes_.directions + direction_));
    }
  }

  const NodeView& node_;
  Job& job_;
  int64_t direction_;
  Recurrence sizes_ = recurrence_of(node_);
  FunctionTable sigmoid_ = tabulate_q16(sigmoid);
  FunctionTable tanh_ = tabulate_q16([](mpfr_ptr x) { mpfr_tanh(x, x, MPFR_RNDN); });
  View peepholes_ = constants(at::peepholes, 3 * sizes_.hidden, 1);
  View gates_ = job_.scratch(4, {4 * sizes_.hidden});
  View cell_ = job_.scratch(4, {sizes_.hidden});
  View spare_ = job_.scratch(4, {sizes_.hidden});
  View hidden_ = job_.scratch(2, {sizes_.hidden});
};

void lower_lstm(const NodeView& node, Job& job) {
  for (int64_t direction = 0; direction < recurrence_of(node).directions; ++direction) {
    Direction(node, job, direction).lower();
  }
}

const bool registered = lowerings().add({{"LSTM", {admit_lstm, lower_lstm}}});

}  // namespace
}  // namespace opsweep::bpu
