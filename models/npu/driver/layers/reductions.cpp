#include <algorithm>
#include <numeric>
#include <utility>

#include "core/ops/operands.h"
#include "core/ops/pooling.h"
#include "core/ops/reduction.h"
#include "core/ops/window.h"
#include "models/npu/driver/lowering.h"

namespace opsweep::npu {
namespace {

/// How many terms a fold has, and what a mean of them divides by.
struct Count {
  int64_t terms;
  int64_t divisor;
};

/// The program that folds input 0 into a result.
using Fold = void (*)(const NodeView&, Microcode&, Count);

/// Floats are added in the accumulator's type.
Lane ordered_sum(Microcode& code) {
  const Lane term = code.value(0);
  if (!is_float(code.input(0).type) || code.output().coded) {
    return code.total(term);
  }
  return code.fold(0.0, [&](Lane sum) {
    return narrow(sum + term, code.numerics().accumulator_for(code.output().type));
  }) + 0.0;
}

double scale_ratio(const NodeView& node, int64_t divisor = 1) {
  return node.input(0).scale() / (node.output().scale() * static_cast<double>(divisor));
}

void sum(const NodeView& node, Microcode& code, Count /*count*/) {
  if (runs_on_codes(node)) {
    code.write_steps(code.rescaled(code.total(code.steps(0)), scale_ratio(node)));
  } else {
    code.write(ordered_sum(code));
  }
}

void mean(const NodeView& node, Microcode& code, Count count) {
  if (!runs_on_codes(node)) {
    code.write(ordered_sum(code) / count.divisor);
    return;
  }
  const int64_t divisor = std::max<int64_t>(count.divisor, 1);
  const Lane steps = code.total(code.steps(0));
  if (code.input(0) == code.output()) {
    const int64_t zero_point = code.output().zero_point;
    code.write_steps(quotient(steps + divisor * zero_point, divisor, code.numerics().rounding) -
                     zero_point);
  } else {
    code.write_steps(code.rescaled(steps, scale_ratio(node, divisor)));
  }
}

template <Opcode opcode>
void extreme(const NodeView& node, Microcode& code, Count count) {
  constexpr bool largest = opcode == Opcode::maximum;
  const bool on_codes = runs_on_codes(node);
  const Lane term = on_codes ? code.steps(0) : code.value(0);
  const Lane far_end =
      term.real ? Lane(largest ? -HUGE_VAL : HUGE_VAL) : Lane(largest ? INT64_MIN : INT64_MAX);
  const Lane best = code.fold(far_end, [&](Lane held) { return combine(opcode, held, term); });
  if (term.real) {
    code.write(best);
  } else {
    code.write_steps(on_codes && count.terms > 0 ? code.rescaled(best, scale_ratio(node)) : best);
  }
}

/// Of equal values, and so of the two zeros, a pool keeps the first.
void first_maximum(const NodeView& node, Microcode& code, Count count) {
  if (!is_float(code.input(0).type)) {
    extreme<Opcode::maximum>(node, code, count);
    return;
  }
  const Lane term = code.value(0);
  code.write(code.fold(
      -HUGE_VAL, [&](Lane held) { return choose(equal(held, term), held, maximum(held, term)); }));
}

void product(const NodeView& /*node*/, Microcode& code, Count /*count*/) {
  const Lane term = code.value(0);
  code.write(code.fold(term.real ? Lane(1.0) : Lane(1), [&](Lane held) { return held * term; }));
}

Lane sum_of_squares(Microcode& code) {
  const Lane x = code.value(0);
  return code.total(x * x);
}

void p_norm(const NodeView& node, Microcode& code, Count /*count*/) {
  const double p = pool_exponent(node);
  if (p == 2) {
    code.write(apply(Function::sqrt, sum_of_squares(code)));
  } else {
    code.write(power(code.total(power(absolute(code.value(0)), p)), 1 / p));
  }
}

void fold_axes(const NodeView& node, Job& job, const std::vector<size_t>& axes, Fold fold) {
  const Data input = job.operand(node, 0);
  Shape kept = input.shape();
  int64_t terms = 1;
  for (const size_t axis : axes) {
    terms *= std::exchange(kept[axis], 1);
  }
  reduce(job, {input}, input.shape(), reshaped(job, job.result(node), kept),
         [&](Microcode& code) { fold(node, code, {terms, terms}); });
}

Lowering reduction(Fold fold) {
  return {
      [fold](const NodeView& node, Job& job) { fold_axes(node, job, reduced_axes(node), fold); }};
}

Lowering global_pool(Fold fold) {
  return {[fold](const NodeView& node, Job& job) {
    std::vector<size_t> axes(node.rank(0) - 2);
    std::iota(axes.begin(), axes.end(), 2);
    fold_axes(node, job, axes, fold);
  }};
}

/// Consecutive outputs along one axis whose windows are cut off alike.
struct Band {
  int64_t first_tap;
  int64_t taps;
  /// The taps on the input or its padding.
  int64_t padded_taps;
  int64_t first_output;
  int64_t outputs;
};

std::vector<Band> bands_of(const WindowAxis& axis, int64_t most_outputs) {
  std::vector<Band> bands;
  for (int64_t output = 0; output < axis.output; ++output) {
    const auto taps_before = [&](int64_t position) {
      return std::min(
          ceil_div(std::max<int64_t>(position - axis.source(output, 0), 0), axis.dilation),
          axis.kernel);
    };
    const Band next{taps_before(0), taps_before(axis.input) - taps_before(0),
                    taps_before(axis.input + axis.pad_end), output, 1};
    if (!bands.empty() && bands.back().first_tap == next.first_tap &&
        bands.back().taps == next.taps && bands.back().padded_taps == next.padded_taps &&
        bands.back().outputs < most_outputs) {
      ++bands.back().outputs;
    } else {
      bands.push_back(next);
    }
  }
  return bands;
}

/// A pass down the whole of a side border would keep a pool out of cascades. So an image whose rows
/// are its outermost axis goes a buffer's worth of them at a time.
int64_t rows_in_band(const Job& job, const View& input, const WindowAxis& rows) {
  const int64_t row_bytes = input.bytes() / std::max<int64_t>(rows.input, 1);
  if (row_bytes == 0 || input.strides[2] < row_bytes) {
    return INT64_MAX;
  }
  return std::max<int64_t>((job.buffer_bytes() / row_bytes - rows.span()) / rows.stride + 1, 1);
}

/// The vector unit knows no padding: each band of the border is a pass with a smaller window.
void lower_pool(const NodeView& node, Job& job, Fold fold) {
  const Data input = job.operand(node, 0);
  const Data output = job.result(node);
  const Window window = window_of(node);
  const size_t rank = input.view.rank();
  std::vector<std::vector<Band>> bands;
  Shape band_counts;
  std::vector<Stream::Move> moves(rank + window.size());
  moves[0] = {0, 1};
  moves[1] = {1, 1};
  for (size_t axis = 2; axis < rank; ++axis) {
    const bool cuts_rows = axis == 2 && rank > 3;
    const int64_t most = cuts_rows ? rows_in_band(job, input.view, window[0]) : INT64_MAX;
    band_counts.push_back(std::ssize(bands.emplace_back(bands_of(window[axis - 2], most))));
    moves[axis] = {axis, window[axis - 2].stride};
    moves[rank + axis - 2] = {axis, window[axis - 2].dilation};
  }
  for (int64_t i = 0; i < element_count(band_counts); ++i) {
    const std::vector<int64_t> chosen = unravel(i, band_counts);
    Data from = input;
    Data to = output;
    Shape steps;
    int64_t padded = 1;
    for (size_t axis = 2; axis < rank; ++axis) {
      const Band& band = bands[axis - 2][chosen[axis - 2]];
      const int64_t start =
          band.taps == 0 ? 0 : window[axis - 2].source(band.first_output, band.first_tap);
      from = from.sliced(axis, start, band.taps == 0 ? 0 : input.shape()[axis] - start);
      to = to.sliced(axis, band.first_output, band.outputs);
      steps.push_back(band.taps);
      padded *= band.padded_taps;
    }
    const int64_t terms = element_count(steps);
    const Count count{terms, flag_of(node, "count_include_pad") ? padded : terms};
    run_loops(job, {{from, moves}}, steps, to, [&](Microcode& code) { fold(node, code, count); });
  }
}

Lowering pool(Fold fold) {
  return {[fold](const NodeView& node, Job& job) { lower_pool(node, job, fold); },
          [](const NodeView& node) { return node.has_output(1) ? "to give no indices" : nullptr; }};
}

const bool registered = lowerings().add({
    {"AveragePool", pool(mean)},
    {"LpPool", pool(p_norm)},
    {"MaxPool", pool(first_maximum)},
    {"GlobalAveragePool", global_pool(mean)},
    {"GlobalLpPool", global_pool(p_norm)},
    {"GlobalMaxPool", global_pool(first_maximum)},
    {"ReduceMax", reduction(extreme<Opcode::maximum>)},
    {"ReduceMean", reduction(mean)},
    {"ReduceMin", reduction(extreme<Opcode::minimum>)},
    {"ReduceProd", reduction(product)},
    {"ReduceSum", reduction(sum)},
    {"ReduceL1", reduction([](auto&, Microcode& code, Count) {
       code.write(code.total(absolute(code.value(0))));
     })},
    {"ReduceL2", reduction([](auto&, Microcode& code, Count) {
       code.write(apply(Function::sqrt, sum_of_squares(code)));
     })},
    {"ReduceLogSum", reduction([](auto&, Microcode& code, Count) {
       code.write(apply(Function::log, code.total(code.value(0))));
     })},
    {"ReduceLogSumExp", reduction([](auto&, Microcode& code, Count) {
       const Lane x = as_real(code.value(0));
       code.write(code.fold(-HUGE_VAL, [&](Lane held) {
         const Lane gap = choose(equal(held, x), 0, -absolute(held - x));
         return maximum(held, x) + apply(Function::log1p, apply(Function::exp, gap));
       }));
     })},
    {"ReduceSumSquare",
     reduction([](auto&, Microcode& code, Count) { code.write(sum_of_squares(code)); })},
});

}  // namespace
}  // namespace opsweep::npu
