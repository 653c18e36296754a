#include "core/ops/softmax.h"

#include <cmath>

#include "models/bpu/driver/encoding.h"
#include "models/bpu/driver/passes.h"
#include "models/bpu/driver/tables.h"

namespace opsweep::bpu {
namespace {

void admit_softmax(const Admission& admission) {
  admission.only_if_forced();
  admission.codes();
  admission.feature_maps();
  const auto [first, last] = softmax_axes(admission.node());
  admission.require(first > 0 && last == first + 1, "a softmax along one axis inside the batch");
}

/// ReduceMax, Sub, an exp table in Q21, ReduceSum, a reciprocal table and Mul.
void lower_softmax(const NodeView& node, Job& job) {
  constexpr int product_bits = 51;
  const TensorType& type = node.input(0);
  const View input = job.input(node, 0);
  const AxisOrder order = input.memory_order();
  Shape reduced = type.shape;
  reduced[node.axis()] = 1;

  const View largest = job.scratch(input.width, reduced, order);
  reduce(job, {.reduction = Reduction::maximum}, input, largest);
  const View differences = job.scratch(4, type.shape, order);
  combine(job, {.blend = {1, -1, 0}}, input, largest, differences);

  const FunctionTable exp =
      tabulate([](mpfr_ptr x) { mpfr_exp(x, x, MPFR_RNDN); }, type,
               static_cast<int32_t>(lowest_of(type.dtype) - highest_of(type.dtype)), 0x1p-21);
  const View exponentials = job.scratch(4, type.shape, order);
  look_up(job, exp.command, exp.knots, differences, exponentials);

  const View sums = job.scratch(8, reduced, order);
  reduce(job, {.reduction = Reduction::sum}, exponentials, sums);
  const FunctionTable reciprocal = reciprocal_table(product_bits);
  const View shares = job.scratch(4, reduced, order);
  look_up(job, reciprocal.command, reciprocal.knots, sums, shares);

  const Scale scale = encode_scale(std::ldexp(1.0, -product_bits) / node.output().scale());
  combine(job, {.blend = as_blend(scale), .combination = Combination::product}, exponentials,
          shares, job.output(node, 0, order));
}

const bool registered = lowerings().add({{"Softmax", {admit_softmax, lower_softmax}}});

}  // namespace
}  // namespace opsweep::bpu
