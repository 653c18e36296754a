#include <numbers>
#include <numeric>

#include "core/ops/unary.h"
#include "models/npu/driver/formulas.h"
#include "models/npu/driver/lowering.h"
#include "models/npu/hw/rounding.h"

namespace opsweep::npu {
namespace {

const sim::Fault naive_tanh("npu", "tanh_overflows",
                            "Tanh is (e^2x - 1) / (e^2x + 1), which is NaN for a large x.");

using Formula = std::function<Lane(Lane x, const NodeView& node)>;

/// The line between the two knots around a code, for a table with fewer entries than there are
/// codes.
Lane between_knots(Microcode& code, const std::function<Lane(Lane)>& function, int gap_bits) {
  constexpr int fraction_bits = 8;
  constexpr int64_t largest_knot = 1 << 30;
  const Format& input = code.input(0);
  const auto knot = [&](Lane steps) {
    const Lane result = narrow(function(Microcode::dequantised(steps, input)), DType::float32);
    const Lane fine_steps =
        as_integer(result / code.output().scale * (1 << fraction_bits), Rounding::half_even);
    return maximum(minimum(fine_steps, largest_knot), -largest_knot);
  };
  const Lane steps = code.steps(0);
  const Lane past_knot =
      (steps + (input.zero_point - lowest_of(input.type))) & ((1 << gap_bits) - 1);
  const Lane first = knot(steps - past_knot);
  Lane height = first * (1 << gap_bits);
  if (code.numerics().interpolates) {
    height = height + (knot(steps - past_knot + (1 << gap_bits)) - first) * past_knot;
  }
  return scaled(height, 1, fraction_bits + gap_bits, code.numerics().rounding);
}

/// For 8-bit codes the vector unit first runs the formula on all 256, and then looks elements up.
void lower_function(const NodeView& node, Job& job, const Formula& formula) {
  const Data input = job.operand(node, 0);
  const Data output = job.result(node);
  const int gap_bits = 8 * input.view.width - job.numerics().table_bits;
  const auto program = [&](Microcode& code) {
    if (runs_on_codes(node) && gap_bits > 0) {
      code.write_steps(between_knots(code, [&](Lane x) { return formula(x, node); }, gap_bits));
    } else {
      code.write(formula(code.value(0), node));
    }
  };
  if (!input.format.coded || input.view.width > 1) {
    map(job, {input}, output, program);
    return;
  }
  std::vector<uint8_t> codes(256);
  std::iota(codes.begin(), codes.end(), 0);
  const Data table = job.temporary(output.format, {std::ssize(codes)});
  map(job, {input.seen_as(job.table(codes))}, table, program);
  const auto raw = [](const Data& data) { return Data{data.view, {data.format.type}}; };
  map(job, {{input.view, {DType::uint8}}}, raw(output),
      [&](Microcode& code) { code.write(code.look_up(raw(table), code.value(0))); });
}

Lowering formula(const Formula& formula) {
  return {[formula](const NodeView& node, Job& job) { lower_function(node, job, formula); }};
}

Lowering plain(Lane (*function)(Lane)) {
  return formula([function](Lane x, const NodeView&) { return function(x); });
}

Lowering built_in(Function function) {
  return formula([function](Lane x, const NodeView&) { return apply(function, x); });
}

Lane gelu(Lane x, const NodeView& node) {
  if (node.text("approximate") == "tanh") {
    return x * logistic(2 * std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x));
  }
  return x * apply(Function::erfc, -x / std::numbers::sqrt2) / 2;
}

Lane sigmoid(Lane x, const NodeView& node) {
  return logistic(x, Steps::of(node, x.code->numerics()));
}

Lane swish(Lane x, const NodeView& node) {
  const Steps rounded = Steps::of(node, x.code->numerics());
  return rounded(x * logistic(rounded(node.real("alpha") * x), rounded));
}

Lane is_infinite(Lane x, const NodeView& node) {
  return equal(x, HUGE_VAL) * (node.integer("detect_positive") != 0) +
         equal(x, -HUGE_VAL) * (node.integer("detect_negative") != 0);
}

Lane cast(Lane x, const NodeView& node) {
  return node.output().dtype == DType::boolean ? 1 - equal(x, 0) : x;
}

void lower_tanh(const NodeView& node, Job& job) {
  lower_function(node, job, [&](Lane x, const NodeView&) {
    std::optional<Lane> naive;
    job.config().fault.inject(naive_tanh, [&] {
      const Lane power = apply(Function::exp, 2 * x);
      naive = (power - 1) / (power + 1);
    });
    return naive ? *naive : apply(Function::tanh, x);
  });
}

void lower_clamp(const NodeView& node, Job& job) {
  const ClipBounds bounds = node.node().op == "Clip" ? clip_bounds(node) : ClipBounds{0, INFINITY};
  map(job, {job.operand(node, 0)}, job.result(node), [&](Microcode& code) {
    const auto steps = [&](double bound) {
      return quantised(bound, code.output(), code.numerics().rounding) - code.output().zero_point;
    };
    if (runs_on_codes(node)) {
      code.write_steps(
          minimum(maximum(code.in_output_steps(0), steps(bounds.low)), steps(bounds.high)));
    } else if (const Lane x = code.value(0); x.real) {
      code.write(held_between(x, bounds.low, bounds.high));
    } else {
      code.write(held_between(x, steps(bounds.low), steps(bounds.high)));
    }
  });
}

const bool functions_registered = lowerings().add({
    {"Acos", built_in(Function::acos)},
    {"Acosh", built_in(Function::acosh)},
    {"Asin", built_in(Function::asin)},
    {"Asinh", built_in(Function::asinh)},
    {"Atan", built_in(Function::atan)},
    {"Atanh", built_in(Function::atanh)},
    {"Ceil", built_in(Function::ceil)},
    {"Cos", built_in(Function::cos)},
    {"Cosh", built_in(Function::cosh)},
    {"Erf", built_in(Function::erf)},
    {"Exp", built_in(Function::exp)},
    {"Floor", built_in(Function::floor)},
    {"Log", built_in(Function::log)},
    {"Round", built_in(Function::round)},
    {"Sin", built_in(Function::sin)},
    {"Sinh", built_in(Function::sinh)},
    {"Sqrt", built_in(Function::sqrt)},
    {"Tan", built_in(Function::tan)},
    {"Tanh", {lower_tanh}},
    {"opsweep.Expm1", built_in(Function::expm1)},
    {"opsweep.Log1p", built_in(Function::log1p)},
    {"Abs", plain(absolute)},
    {"BitwiseNot", plain([](Lane x) { return -1 - x; })},
    {"Cast", formula(cast)},
    {"IsInf", formula(is_infinite)},
    {"IsNaN", plain([](Lane x) { return 1 - equal(x, x); })},
    {"Neg", plain([](Lane x) { return -x; })},
    {"Not", plain([](Lane x) { return equal(x, 0); })},
    {"Reciprocal", plain([](Lane x) { return 1 / x; })},
    {"Sign", plain([](Lane x) { return choose(x > 0, 1, choose(x < 0, -1, x)); })},
});

const bool activations_registered = lowerings().add({
    {"Clip", {lower_clamp}},
    {"Relu", {lower_clamp}},
    {"Celu", formula([](Lane x, const NodeView& node) {
       return choose(x < 0, node.real("alpha") * apply(Function::expm1, x / node.real("alpha")), x);
     })},
    {"Elu", formula([](Lane x, const NodeView& node) { return elu(x, node.real("alpha")); })},
    {"Gelu", formula(gelu)},
    {"HardSigmoid", formula([](Lane x, const NodeView& node) {
       return held_between(node.real("alpha") * x + node.real("beta"), 0, 1);
     })},
    {"HardSwish", plain([](Lane x) { return x * held_between(x + 3, 0, 6) / 6; })},
    {"LeakyRelu",
     formula([](Lane x, const NodeView& node) { return leaky(x, node.real("alpha")); })},
    {"Mish", plain([](Lane x) { return x * apply(Function::tanh, softplus(x)); })},
    {"Selu", formula([](Lane x, const NodeView& node) {
       return node.real("gamma") * elu(x, node.real("alpha"));
     })},
    {"Sigmoid", formula(sigmoid)},
    {"opsweep.Silu", plain([](Lane x) { return x * logistic(x); })},
    {"Softplus", plain(softplus)},
    {"Softsign", plain(softsign)},
    {"Swish", formula(swish)},
    {"ThresholdedRelu",
     formula([](Lane x, const NodeView& node) { return choose(x > node.real("alpha"), x, 0); })},
});

}  // namespace
}  // namespace opsweep::npu
