#include "core/ops/operands.h"
#include "core/ops/recurrent.h"
#include "models/npu/driver/formulas.h"
#include "models/npu/driver/lowering.h"
#include "models/npu/driver/passes.h"

namespace opsweep::npu {
namespace {

Lane activate(const RecurrentActivation& activation, Lane x) {
  using Formula = Lane (*)(Lane x, double alpha, double beta);
  static const std::map<std::string, Formula> formulas{
      {"Affine", [](Lane x, double a, double b) { return a * x + b; }},
      {"Elu", [](Lane x, double a, double) { return elu(x, a); }},
      {"HardSigmoid", [](Lane x, double a, double b) { return held_between(a * x + b, 0, 1); }},
      {"LeakyRelu", [](Lane x, double a, double) { return leaky(x, a); }},
      {"Relu", [](Lane x, double, double) { return maximum(x, 0); }},
      {"ScaledTanh", [](Lane x, double a, double b) { return a * apply(Function::tanh, b * x); }},
      {"Sigmoid", [](Lane x, double, double) { return logistic(x); }},
      {"Softplus", [](Lane x, double, double) { return softplus(x); }},
      {"Softsign", [](Lane x, double, double) { return softsign(x); }},
      {"Tanh", [](Lane x, double, double) { return apply(Function::tanh, x); }},
      {"ThresholdedRelu", [](Lane x, double a, double) { return choose(x < a, 0, x); }},
  };
  return formulas.at(activation.name)(x, activation.alpha, activation.beta);
}

enum Gate : uint8_t { input_gate, output_gate, forget_gate, candidate };

/// One direction of an LSTM. The array takes the inputs of all steps at once, and then the hidden
/// state of one step after another. Codes are dequantised for it.
class Direction {
 public:
  Direction(const NodeView& node, Job& job, const Recurrence& sizes, int64_t direction)
      : node_(node),
        job_(job),
        sizes_(sizes),
        direction_(direction),
        reals_{node.input(0).real_dtype()},
        hidden_(initial(recurrent_input::initial_h, reals_)),
        cell_(initial(recurrent_input::initial_c, wide_reals)) {}

  void run() {
    Data inputs = converted(job_, job_.operand(node_, recurrent_input::x), reals_);
    inputs.view = sizes_.batch_first ? inputs.view.permuted({1, 0, 2}) : inputs.view;
    Data sums = product(reshaped(job_, inputs, {sizes_.steps * sizes_.batch, sizes_.inputs}),
                        weights(recurrent_input::w));
    if (node_.has_input(recurrent_input::bias)) {
      const Data biases = own(recurrent_input::bias);
      const int64_t width = 4 * sizes_.hidden;
      sums =
          computed({sums, biases.sliced(0, 0, width), biases.sliced(0, width, width)},
                   [](Microcode& code) { return code.value(0) + code.value(1) + code.value(2); });
    }
    const Data recurrent = weights(recurrent_input::r);
    for (int64_t i = 0; i < sizes_.steps; ++i) {
      const int64_t time = sizes_.is_reversed(direction_) ? sizes_.steps - 1 - i : i;
      step(time, computed({sums.sliced(0, time * sizes_.batch, sizes_.batch),
                           product(hidden_, recurrent)},
                          [](Microcode& code) { return code.value(0) + code.value(1); }));
    }
    for (const size_t index : {1, 2}) {
      if (node_.has_output(index)) {
        masked(0, index == 1 ? hidden_ : cell_, zero_, of_state(dense_result(node_, job_, index)));
      }
    }
  }

 private:
  Data own(size_t index) const {
    const Data all = job_.operand(node_, index);
    return all.seen_as(all.view.without_axis(0, direction_));
  }

  Data of_state(const Data& all) const {
    return all.seen_as(all.view.without_axis(sizes_.batch_first ? 1 : 0, direction_));
  }

  Data initial(size_t index, const Format& format) const {
    Data state = job_.temporary(format, {sizes_.batch, sizes_.hidden});
    copy(job_, node_.has_input(index) ? of_state(job_.operand(node_, index)) : zero_, state);
    return state;
  }

  Data weights(size_t index) const { return converted(job_, own(index), reals_); }

  /// rows × matrixᵀ
  Data product(const Data& rows, const Data& matrix) const {
    const auto alone = [](const Data& data) { return data.seen_as(data.view.with_rank(3)); };
    const int64_t columns = matrix.shape()[0];
    Data sums = job_.temporary({}, {rows.shape()[0], columns});
    Product work = product_of_matrices(
        alone(rows), alone(matrix.seen_as(matrix.view.permuted({1, 0}))), alone(sums));
    work.scales = job_.reals(std::vector(columns, 1.0)).view.with_rank(2);
    work.accumulator = job_.numerics().accumulator_for(reals_.type);
    multiply(job_, work);
    return sums;
  }

  Data computed(const std::vector<Data>& inputs, const std::function<Lane(Microcode&)>& formula) {
    Data result = job_.temporary(wide_reals, inputs[0].shape());
    map(job_, inputs, result, [&](Microcode& code) { code.write(formula(code)); });
    return result;
  }

  /// Takes `live` for the samples that are longer than `time`.
  void masked(int64_t time, const Data& live, const Data& ended, const Data& to) {
    if (!node_.has_input(recurrent_input::sequence_lens)) {
      copy(job_, live, to);
      return;
    }
    const Data lengths = along_axis(job_.operand(node_, recurrent_input::sequence_lens), 0, 2);
    map(job_, {live, ended, lengths}, to, [&](Microcode& code) {
      code.write(choose(code.value(2) > time, code.value(0), code.value(1)));
    });
  }

  Data gate(const Data& sums, Gate which, const Data& cell) {
    const int64_t first = which * sizes_.hidden;
    std::vector<Data> inputs{sums.sliced(1, first, sizes_.hidden)};
    if (which != candidate && node_.has_input(recurrent_input::peepholes)) {
      inputs.push_back(own(recurrent_input::peepholes).sliced(0, first, sizes_.hidden));
      inputs.push_back(cell);
    }
    return computed(inputs, [&](Microcode& code) {
      Lane sum = code.value(0);
      sum = inputs.size() > 1 ? sum + code.value(1) * code.value(2) : sum;
      sum = node_.has("clip") ? held_between(sum, -node_.real("clip"), node_.real("clip")) : sum;
      return activate(activation(which == candidate ? 1 : 0), sum);
    });
  }

  const RecurrentActivation& activation(int64_t index) const {
    return sizes_.activations.at(3 * direction_ + index);
  }

  void step(int64_t time, const Data& sums) {
    const bool coupled = flag_of(node_, "input_forget");
    const Data admitted = gate(sums, input_gate, cell_);
    const Data kept = coupled ? admitted : gate(sums, forget_gate, cell_);
    const Data cell =
        computed({kept, cell_, admitted, gate(sums, candidate, cell_)}, [&](Microcode& code) {
          const Lane share = coupled ? 1 - code.value(0) : code.value(0);
          return share * code.value(1) + code.value(2) * code.value(3);
        });
    const Data hidden = computed({gate(sums, output_gate, cell), cell}, [&](Microcode& code) {
      return code.value(0) * activate(activation(2), code.value(1));
    });
    masked(time, cell, cell_, cell_);
    masked(time, hidden, hidden_, hidden_);
    if (node_.has_output(0)) {
      const Data all = dense_result(node_, job_);
      masked(time, hidden, zero_,
             of_state(all.seen_as(all.view.without_axis(sizes_.batch_first ? 1 : 0, time))));
    }
  }

  const NodeView& node_;
  Job& job_;
  const Recurrence& sizes_;
  int64_t direction_;
  Format reals_;
  Data zero_ = job_.reals({0});
  Data hidden_;
  Data cell_;
};

void lower_lstm(const NodeView& node, Job& job) {
  const Recurrence sizes = recurrence_of(node);
  for (int64_t direction = 0; direction < sizes.directions; ++direction) {
    Direction(node, job, sizes, direction).run();
  }
}

const bool registered =
    lowerings().add({{"LSTM", {.lower = lower_lstm, .streams_parameters = true}}});

}  // namespace
}  // namespace opsweep::npu
