#include "core/ops/binary.h"
#include "models/npu/driver/formulas.h"
#include "models/npu/driver/lowering.h"

namespace opsweep::npu {
namespace {

using PairFormula = std::function<Lane(Lane, Lane)>;

std::vector<Data> aligned_operands(const NodeView& node, Job& job) {
  std::vector<Data> operands;
  for (size_t i = 0; i < node.input_count(); ++i) {
    operands.push_back(reshaped(job, job.operand(node, i), aligned_shape(node, i)));
  }
  return operands;
}

PairFormula formula_of(Opcode opcode) {
  return [opcode](Lane a, Lane b) { return combine(opcode, a, b); };
}

/// On real values, or on plain integers.
Lowering binary(const PairFormula& formula) {
  return {[formula](const NodeView& node, Job& job) {
    map(job, aligned_operands(node, job), job.result(node),
        [&](Microcode& code) { code.write(formula(code.value(0), code.value(1))); });
  }};
}

Lowering binary(Opcode opcode) { return binary(formula_of(opcode)); }

/// Joins the terms of any number of inputs, as many at a time as the vector unit has streams.
/// `term` takes the number of a stream.
void join_inputs(const NodeView& node, Job& job,
                 const std::function<Lane(Microcode&, size_t)>& term, const PairFormula& join,
                 const std::function<void(Microcode&, Lane)>& finish) {
  const std::vector<Data> operands = aligned_operands(node, job);
  const Data output = job.result(node);
  const bool reals = !runs_on_codes(node) && is_float(node.input(0).real_dtype());
  std::vector<Data> streams;
  for (size_t next = 0; next < operands.size();) {
    const bool resumes = !streams.empty();
    while (next < operands.size() && streams.size() < VectorCommand::most_streams) {
      streams.push_back(operands[next++]);
    }
    const bool last = next == operands.size();
    const Data to = last ? output
                         : job.temporary(reals ? wide_reals : wide_integers, output.shape(),
                                         output.view.memory_order());
    map(job, streams, to, [&](Microcode& code) {
      Lane joined = resumes ? code.value(0) : term(code, 0);
      for (size_t i = 1; i < streams.size(); ++i) {
        joined = join(joined, term(code, i));
      }
      last ? finish(code, joined) : code.write(joined);
    });
    streams = {to};
  }
}

Lane value_of(Microcode& code, size_t i) { return code.value(i); }

/// Codes are brought to a common scale, with room to spare for the fractions.
void lower_sum(const NodeView& node, Job& job) {
  const std::string& op = node.node().op;
  const PairFormula join = formula_of(op == "Sub" ? Opcode::subtract : Opcode::add);
  const auto divisor = static_cast<double>(node.node().op == "Mean" ? node.input_count() : 1);
  if (is_float(node.input(0).dtype) && !node.output().quantisation &&
      (op == "Sum" || op == "Mean")) {
    const DType accumulator = job.numerics().accumulator_for(node.output().dtype);
    join_inputs(
        node, job, value_of, [=](Lane a, Lane b) { return narrow(a + b, accumulator); },
        [&](Microcode& code, Lane sum) { code.write((sum + 0.0) / divisor); });
    return;
  }
  if (!runs_on_codes(node)) {
    join_inputs(node, job, value_of, join,
                [&](Microcode& code, Lane sum) { code.write(divisor == 1 ? sum : sum / divisor); });
    return;
  }
  double common = 0;
  int64_t headroom = 1 << 20;
  for (size_t i = 0; i < node.input_count(); ++i) {
    common = std::max(common, 2 * node.input(i).scale());
    headroom = size_of(node.input(i).dtype) == 2 ? 1 << 15 : headroom;
  }
  const double factor = common / (static_cast<double>(headroom) * node.output().scale() * divisor);
  join_inputs(
      node, job,
      [&](Microcode& code, size_t i) {
        return code.rescaled(code.steps(i) * headroom, code.input(i).scale / common);
      },
      join, [&](Microcode& code, Lane sum) { code.write_steps(code.rescaled(sum, factor)); });
}

void lower_extreme(const NodeView& node, Job& job) {
  const PairFormula join = formula_of(node.node().op == "Max" ? Opcode::maximum : Opcode::minimum);
  if (!runs_on_codes(node)) {
    join_inputs(node, job, value_of, join, &Microcode::write);
    return;
  }
  const auto term = [&](Microcode& code, size_t i) {
    return code.rescaled(code.steps(i), code.input(i).scale / node.output().scale());
  };
  join_inputs(node, job, term, join, &Microcode::write_steps);
}

/// Mul, and PRelu, which multiplies only below zero.
void lower_product(const NodeView& node, Job& job) {
  const bool only_negative = node.node().op == "PRelu";
  map(job, aligned_operands(node, job), job.result(node), [&](Microcode& code) {
    if (!runs_on_codes(node)) {
      code.write(only_negative ? leaky(code.value(0), code.value(1))
                               : code.value(0) * code.value(1));
      return;
    }
    const Lane x = code.steps(0);
    const double factor = node.input(0).scale() * node.input(1).scale() / node.output().scale();
    const Lane product = code.rescaled(x * code.steps(1), factor);
    code.write_steps(only_negative ? choose(x < 0, product, code.in_output_steps(0)) : product);
  });
}

void lower_mod(const NodeView& node, Job& job) {
  binary([&](Lane a, Lane b) {
    const Lane rest = combine(Opcode::remainder, a, b);
    if (node.integer("fmod") != 0) {
      return rest;
    }
    return rest + choose(choose(b < 0, rest > 0, rest < 0), b, 0);
  }).lower(node, job);
}

void lower_power(const NodeView& node, Job& job) {
  binary([&](Lane base, Lane exponent) {
    // A lane's integers are signed.
    const bool wraps = node.input(1).dtype == DType::uint64 && base.real;
    return power(base, wraps ? exponent + choose(exponent < 0, 0x1p64, 0.0) : exponent);
  }).lower(node, job);
}

void lower_shift(const NodeView& node, Job& job) {
  binary(node.text("direction") == "LEFT" ? Opcode::shift_left : Opcode::shift_right)
      .lower(node, job);
}

const char* shift_needs(const NodeView& node) {
  return is_unsigned(node.input(0).dtype) ? nullptr : "unsigned integers";
}

void lower_where(const NodeView& node, Job& job) {
  const std::vector<Data> inputs{job.operand(node, 0), job.operand(node, 1), job.operand(node, 2)};
  map(job, inputs, job.result(node), [&](Microcode& code) {
    if (node.op().effect == Effect::moves && runs_on_codes(node)) {
      code.write_steps(choose(code.value(0), code.in_output_steps(1), code.in_output_steps(2)));
    } else {
      code.write(choose(code.value(0), code.value(1), code.value(2)));
    }
  });
}

const bool registered = lowerings().add({
    {"Add", {lower_sum}},
    {"Sub", {lower_sum}},
    {"Sum", {lower_sum}},
    {"Mean", {lower_sum}},
    {"Max", {lower_extreme}},
    {"Min", {lower_extreme}},
    {"Mul", {lower_product}},
    {"PRelu", {lower_product}},
    {"Div", binary(Opcode::divide)},
    {"Mod", {lower_mod}},
    {"Pow", {lower_power}},
    {"Equal", binary(Opcode::equal)},
    {"Less", binary(Opcode::less)},
    {"LessOrEqual", binary(Opcode::less_equal)},
    {"Greater", binary([](Lane a, Lane b) { return a > b; })},
    {"GreaterOrEqual", binary([](Lane a, Lane b) { return combine(Opcode::less_equal, b, a); })},
    {"And", binary(Opcode::bit_and)},
    {"Or", binary(Opcode::bit_or)},
    {"Xor", binary(Opcode::bit_xor)},
    {"BitwiseAnd", binary(Opcode::bit_and)},
    {"BitwiseOr", binary(Opcode::bit_or)},
    {"BitwiseXor", binary(Opcode::bit_xor)},
    {"BitShift", {lower_shift, shift_needs}},
    {"Where", {.lower = lower_where, .streams_parameters = true}},
});

}  // namespace
}  // namespace opsweep::npu
