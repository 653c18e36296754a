#include "core/ops/softmax.h"

#include <cmath>
#include <utility>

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

/// Whole lanes, and few enough that the 32-bit values between the passes take little memory.
Shape part_size(const NodeView& node) {
  constexpr int64_t most_elements = 1 << 18;
  Shape size = node.shape(0);
  const int64_t length = std::exchange(size[node.axis()], 1);
  size = sim::fit_outer_first(
      size, [&](const Shape& lanes) { return element_count(lanes) * length <= most_elements; });
  size[node.axis()] = length;
  return size;
}

/// ReduceMax, Sub, an exp table in Q21, ReduceSum, a reciprocal table and Mul.
void lower_softmax(const NodeView& node, Job& job) {
  constexpr int product_bits = 51;
  const TensorType& type = node.input(0);
  const View input = job.input(node, 0);
  const AxisOrder order = input.memory_order();
  const View output = job.output(node, 0, order);
  const FunctionTable exp =
      tabulate([](mpfr_ptr x) { mpfr_exp(x, x, MPFR_RNDN); }, type,
               static_cast<int32_t>(lowest_of(type.dtype) - highest_of(type.dtype)), 0x1p-21);
  const FunctionTable reciprocal = reciprocal_table(product_bits);
  const Scale scale = encode_scale(std::ldexp(1.0, -product_bits) / node.output().scale());

  const Shape size = part_size(node);
  Shape reduced = size;
  reduced[node.axis()] = 1;
  const View largest = job.scratch(input.width, reduced, order);
  const View terms = job.scratch(4, size, order);
  const View sums = job.scratch(8, reduced, order);
  const View shares = job.scratch(4, reduced, order);
  for (const Tile& part : sim::tiles_of(type.shape, size)) {
    Tile lanes{Shape(size.size()), part.size};
    const View values = terms.tile(lanes);
    lanes.size[node.axis()] = 1;
    reduce(job, {.reduction = Reduction::maximum}, input.tile(part), largest.tile(lanes));
    combine(job, {.blend = {1, -1, 0}}, input.tile(part), largest.tile(lanes), values);
    look_up(job, exp.command, exp.knots, values, values);
    reduce(job, {.reduction = Reduction::sum}, values, sums.tile(lanes));
    look_up(job, reciprocal.command, reciprocal.knots, sums.tile(lanes), shares.tile(lanes));
    combine(job, {.blend = as_blend(scale), .combination = Combination::product}, values,
            shares.tile(lanes), output.tile(part));
  }
}

const bool registered = lowerings().add({{"Softmax", {admit_softmax, lower_softmax}}});

}  // namespace
}  // namespace opsweep::bpu
