#include <cmath>

#include "models/npu/driver/encoding.h"
#include "models/npu/driver/formulas.h"
#include "models/npu/driver/lowering.h"
#include "models/npu/driver/passes.h"

namespace opsweep::npu {
namespace {

// The steps of NNAPI's quantised LSTMs, as docs/fixed-point.md defines them.

const FixedPoint q15(15);

int fraction_bits_of(const NodeView& node) {
  const auto bits = static_cast<int>(std::lround(-std::log2(node.input(0).scale())));
  node.require(9 <= bits && bits <= 15, "its input has {} bits of fraction, not 9 to 15", bits);
  return bits;
}

/// 2 / (1 + e^−|x|), with two integer bits.
Lane saturation(Lane x, int fraction) {
  const Lane sum = q15.exponential(-absolute(x), fraction) + (1 << 15);
  return q15.reciprocal(scaled(sum, 1, 1, Rounding::floor));
}

void lower_logistic(const NodeView& node, Job& job) {
  map(job, {job.operand(node, 0)}, job.result(node), [&](Microcode& code) {
    const Lane x = code.steps(0);
    const Lane y = minimum(2 * saturation(x, fraction_bits_of(node)), q15.largest());
    code.write_steps(choose(x, choose(x > 0, y, q15.largest() - y), 1 << 14));
  });
}

void lower_gate_tanh(const NodeView& node, Job& job) {
  map(job, {job.operand(node, 0)}, job.result(node), [&](Microcode& code) {
    const Lane x = code.steps(0);
    const Lane y =
        minimum(4 * saturation(x, fraction_bits_of(node) - 1) - (1 << 15), q15.largest());
    code.write_steps(choose(x, choose(x > 0, y, -y), 0));
  });
}

void lower_norm(const NodeView& node, Job& job) {
  const Data input = job.operand(node, 0);
  const int64_t length = input.shape()[1];
  const Data mean = summary_of(job, input, {1}, wide_integers);
  reduce(job, {input}, input.shape(), mean,
         [&](Microcode& code) { code.write(code.total(code.steps(0)) * 1024 / length); });
  const Data variance = summary_of(job, input, {1}, wide_integers);
  reduce(job, {input, mean}, input.shape(), variance, [&](Microcode& code) {
    const Lane x = code.steps(0);
    const Lane squares = code.total(x * x);
    const Lane mu = code.value(1);
    code.write(maximum((squares * (1 << 20) - mu * mu * length) / (length << 20), 1));
  });
  const Data normal = job.temporary(wide_integers, input.shape());
  map(job, {input, mean, variance}, normal, [](Microcode& code) {
    const Lane spread = code.value(2);
    const Lane spare = maximum(bit_width(spread) / 2 - 3, 0);
    const Lane centred = combine(Opcode::shift_left, code.steps(0) * 1024 - code.value(1), spare);
    code.write(
        shifted(as_integer(centred / apply(Function::sqrt, spread), Rounding::half_up), spare));
  });
  const Scale scale = encode_scale(node.input(1).scale() / node.output().scale(), Numerics());
  map(job, {normal, job.stored(node, 1), job.stored(node, 2)}, job.result(node),
      [&](Microcode& code) {
        const Lane sum = shifted(code.value(0) * code.steps(1) + code.steps(2), 10);
        code.write_steps(shifted(scaled(sum, scale.multiplier, scale.high_shift, Rounding::half_up),
                                 scale.shift));
      });
}

const char* norm_needs(const NodeView& node) {
  return node.shape(0)[1] < 1 << 13 ? nullptr : "rows of fewer than 8,192 codes";
}

const bool registered = lowerings().add({
    {"nnapi.GATE_LOGISTIC", {lower_logistic}},
    {"nnapi.GATE_TANH", {lower_gate_tanh}},
    {"nnapi.GATE_NORM", {lower_norm, norm_needs}},
});

}  // namespace
}  // namespace opsweep::npu
