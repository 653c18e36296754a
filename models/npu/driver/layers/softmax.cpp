#include "core/ops/softmax.h"

#include <numeric>

#include "models/npu/driver/formulas.h"
#include "models/npu/driver/lowering.h"

namespace opsweep::npu {
namespace {

std::vector<size_t> axes_of(const NodeView& node) {
  const auto [first, last] = softmax_axes(node);
  std::vector<size_t> axes(last - first);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

void on_reals(const NodeView& node, Job& job) {
  const Data input = job.operand(node, 0);
  const bool gives_shares = node.node().op == "Softmax";
  const Steps rounded = gives_shares ? Steps::of(node, job.numerics()) : Steps();
  const auto [largest, sum] = summarise_softmax(job, input, axes_of(node), rounded);
  map(job, {input, largest, sum}, job.result(node), [&](Microcode& code) {
    const Lane below = code.value(0) - code.value(1);
    code.write(gives_shares ? softmax_share(below, code.value(2), rounded)
                            : below - apply(Function::log, code.value(2)));
  });
}

const FixedPoint q31(31);

/// e^x for each distance that an 8-bit code may lie below the largest.
Data exponentials(Job& job, double scale) {
  constexpr int fraction = 26;
  std::vector<int64_t> distances(256);
  std::iota(distances.begin(), distances.end(), 0);
  Data table = job.temporary({DType::int32}, {std::ssize(distances)});
  const Scale to_exponent =
      encode_single_scale(std::min(std::ldexp(scale, fraction), 0x1p31 - 1), 31);
  map(job, {job.integers(distances)}, table, [&](Microcode& code) {
    const Lane below = -code.value(0);
    const Lane exponent =
        scaled(below, to_exponent.multiplier, to_exponent.shift, Rounding::half_up);
    const Lane vanishes = below * std::ldexp(1, 31 - to_exponent.shift) < std::ldexp(-31, fraction);
    code.write(
        choose(vanishes, 0, choose(exponent, q31.exponential(exponent, fraction), q31.largest())));
  });
  return table;
}

void on_bytes(const NodeView& node, Job& job) {
  const Data input = job.operand(node, 0);
  const Data table = exponentials(job, input.format.scale);
  const auto exponential = [&](Microcode& code) {
    return code.look_up(table, code.value(1) - code.steps(0));
  };
  const Data largest = summary_of(job, input, axes_of(node), {DType::int16});
  reduce(job, {input}, input.shape(), largest, [](Microcode& code) {
    code.write(code.fold(INT16_MIN, [&](Lane held) { return maximum(held, code.steps(0)); }));
  });
  // One word holds a sum's reciprocal, and below it the sum's width.
  constexpr int width_bits = 6;
  const Data divisor = summary_of(job, input, axes_of(node), wide_integers);
  reduce(job, {input, largest}, input.shape(), divisor, [&](Microcode& code) {
    const Lane sum = code.total(shifted(exponential(code), 12));
    const Lane width = bit_width(sum);
    const Lane reciprocal =
        minimum(2 * q31.reciprocal(scaled(sum, 1, width - 31, Rounding::floor)), q31.largest());
    code.write(reciprocal * (1 << width_bits) + width);
  });
  const Scale to_steps =
      encode_single_scale(0x1p-11 / node.output().scale(), job.numerics().multiplier_bits);
  map(job, {input, largest, divisor}, job.result(node), [&](Microcode& code) {
    const Lane word = code.value(2);
    const Lane share =
        q31.product(combine(Opcode::shift_right, word, width_bits), exponential(code));
    const Lane shift = (word & ((1 << width_bits) - 1)) + to_steps.shift;
    code.write_steps(scaled(share, to_steps.multiplier, shift, code.numerics().rounding));
  });
}

void lower_softmax(const NodeView& node, Job& job) {
  (runs_on_codes(node) && size_of(node.input(0).dtype) == 1 ? on_bytes : on_reals)(node, job);
}

const bool registered = lowerings().add({{"LogSoftmax", {on_reals}}, {"Softmax", {lower_softmax}}});

}  // namespace
}  // namespace opsweep::npu
