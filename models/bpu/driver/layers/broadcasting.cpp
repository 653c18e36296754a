// Layers of two or more operands that broadcast, on the elementwise unit.

#include <algorithm>
#include <cmath>

#include "core/ops/binary.h"
#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"
#include "models/bpu/driver/tables.h"

namespace opsweep::bpu {
namespace {

/// Whether an input stays put along each axis on which the output moves.
std::vector<bool> repeats_of(const NodeView& node, size_t input) {
  const Shape& output = node.output().shape;
  const Shape own = padded_to_rank(aligned_shape(node, input), output.size());
  std::vector<bool> repeats;
  for (size_t axis = 0; axis < output.size(); ++axis) {
    if (output[axis] > 1) {
      repeats.push_back(own[axis] == 1);
    }
  }
  return repeats;
}

/// A new loop begins wherever some input starts or stops repeating.
int64_t loops_needed(const NodeView& node) {
  std::set<size_t> beginnings{0};
  for (size_t i = 0; i < node.input_count(); ++i) {
    const std::vector<bool> repeats = repeats_of(node, i);
    for (size_t axis = 1; axis < repeats.size(); ++axis) {
      beginnings.insert(repeats[axis] != repeats[axis - 1] ? axis : 0);
    }
  }
  return std::ssize(beginnings);
}

void admit_loops(const Admission& admission) {
  admission.feature_maps(1, capacity::loop_levels);
  admission.at_most("broadcast loops", loops_needed(admission.node()), ElementwiseCommand::levels);
}

void admit_selection(const Admission& admission) {
  admission.codes();
  admit_loops(admission);
}

void admit_minimum(const Admission& admission) {
  admission.only_if_forced();
  admit_selection(admission);
}

void admit_arithmetic(const Admission& admission) {
  const NodeView& node = admission.node();
  admit_selection(admission);
  int64_t constants = 0;
  for (size_t i = 0; i < node.input_count(); ++i) {
    constants += node.is_constant(i) ? 1 : 0;
  }
  admission.at_most("constant operands", constants, 1);
}

void admit_comparison(const Admission& admission) {
  const NodeView& node = admission.node();
  admission.only_if_forced();
  admission.input_codes();
  admit_loops(admission);
  const int64_t results = node.output().elements();
  admission.require(node.input(0).elements() == results || node.input(1).elements() == results,
                    "one operand of a comparison that is not broadcast");
}

/// Truth values are no codes, so they are on the BPU only where it made them.
void admit_not(const Admission& admission) {
  const Graph& graph = admission.node().graph();
  const Node* source = graph.producer(admission.node().node().inputs[0]);
  admission.require(source != nullptr && (source->op == "Greater" || source->op == "Less"),
                    "a Greater or a Less before a Not");
  const NodeView comparison(graph, *source);
  admit_comparison(admission.about(comparison));
}

void admit_prelu(const Admission& admission) {
  admission.codes({DType::int8}, {DType::int8});
  admission.feature_maps(0, 4);
  admission.within("rank", admission.node().rank(0), 4, 4);
}

View aligned_input(const NodeView& node, Job& job, size_t input) {
  View view = job.input(node, input);
  while (view.rank() < aligned_shape(node, input).size()) {
    view = view.with_axis(view.rank());
  }
  return view;
}

void combine_inputs(const NodeView& node, Job& job, const ElementwiseCommand& command) {
  const View a = aligned_input(node, job, 0);
  const View b = aligned_input(node, job, 1);
  combine(job, command, a, b, job.output_like_inputs(node));
}

/// Combines the inputs from left to right. All multipliers share a shift, and results on the way
/// stay 64 bits wide, so there is one rounding.
void fold_inputs(const NodeView& node, Job& job, Combination combination, double later_sign = 1) {
  const size_t count = node.input_count();
  const auto factor = [&](size_t i) { return node.input(i).scale() / node.output().scale(); };
  double largest = 0;
  for (size_t i = 0; i < count; ++i) {
    largest = std::max(largest, factor(i));
  }
  const int32_t shift = encode_scale(largest).shift;
  View so_far = aligned_input(node, job, 0);
  int32_t first = encode_integer(std::ldexp(factor(0), shift));
  if (count == 1) {
    combine(job, {.blend = {first, 0, shift}}, so_far, std::nullopt, job.output_like_inputs(node));
  }
  for (size_t i = 1; i < count; ++i) {
    const bool is_last = i + 1 == count;
    const View next = aligned_input(node, job, i);
    const View result =
        is_last ? job.output_like_inputs(node) : job.scratch(8, node.output().shape);
    const int32_t second = encode_integer(later_sign * std::ldexp(factor(i), shift));
    combine(job, {.blend = {first, second, is_last ? shift : 0}, .combination = combination},
            so_far, next, result);
    so_far = result;
    first = 1;
  }
}

auto folding(Combination combination, double later_sign = 1) {
  return [=](const NodeView& node, Job& job) { fold_inputs(node, job, combination, later_sign); };
}

ElementwiseCommand product_by(double factor) {
  return {.blend = as_blend(encode_scale(factor)), .combination = Combination::product};
}

void lower_mul(const NodeView& node, Job& job) {
  combine_inputs(node, job,
                 product_by(node.input(0).scale() * node.input(1).scale() / node.output().scale()));
}

/// A reciprocal table, then a product.
void lower_div(const NodeView& node, Job& job) {
  constexpr int reciprocal_bits = 40;
  const View dividend = aligned_input(node, job, 0);
  const View divisor = aligned_input(node, job, 1);
  const FunctionTable table = reciprocal_table(reciprocal_bits);
  const View reciprocals = job.scratch(8, divisor.shape, divisor.memory_order());
  look_up(job, table.command, table.knots, divisor, reciprocals);
  const double unit = std::ldexp(node.input(0).scale() / node.input(1).scale(), -reciprocal_bits);
  combine(job, product_by(unit / node.output().scale()), dividend, reciprocals,
          job.output_like_inputs(node));
}

void lower_prelu(const NodeView& node, Job& job) {
  const double factor = node.input(0).scale() / node.output().scale();
  combine_inputs(node, job,
                 {.blend = encode_blend(factor, factor * node.input(1).scale()),
                  .combination = Combination::leaky});
}

void negate(Job& job, const View& truth, const View& output) {
  combine(job, {.combination = Combination::equal}, truth, std::nullopt, output);
}

/// `left` is the input that the comparator takes first.
auto comparing(Combination combination, size_t left, bool negated = false) {
  return [=](const NodeView& node, Job& job) {
    const View a = aligned_input(node, job, left);
    const View b = aligned_input(node, job, 1 - left);
    const View truth = negated ? job.scratch(1, node.output().shape) : job.output_like_inputs(node);
    combine(job,
            {.blend = encode_blend(node.input(left).scale(), node.input(1 - left).scale()),
             .combination = combination},
            a, b, truth);
    if (negated) {
      negate(job, truth, job.output_like_inputs(node));
    }
  };
}

void lower_not(const NodeView& node, Job& job) {
  const View truth = job.input(node, 0);
  negate(job, truth, job.output_like_inputs(node));
}

const bool registered = lowerings().add({
    {"Add", {admit_arithmetic, folding(Combination::blend)}},
    {"Sub", {admit_arithmetic, folding(Combination::blend, -1)}},
    {"Sum", {admit_arithmetic, folding(Combination::blend)}},
    {"Mul", {admit_arithmetic, lower_mul}},
    {"Div", {admit_arithmetic, lower_div}},
    {"Max", {admit_selection, folding(Combination::maximum)}},
    {"Min", {admit_minimum, folding(Combination::minimum)}},
    {"PRelu", {admit_prelu, lower_prelu}},
    {"Equal", {admit_comparison, comparing(Combination::equal, 0)}},
    {"Greater", {admit_comparison, comparing(Combination::greater, 0)}},
    {"Less", {admit_comparison, comparing(Combination::greater, 1)}},
    {"LessOrEqual", {admit_comparison, comparing(Combination::greater, 0, true)}},
    {"GreaterOrEqual", {admit_comparison, comparing(Combination::greater, 1, true)}},
    {"Not", {admit_not, lower_not}},
});

}  // namespace
}  // namespace opsweep::bpu
