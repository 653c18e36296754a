#include <algorithm>

#include "core/ops/binary.h"
#include "core/ops/unary.h"
#include "reference_ops/fixed/bpu/requantiser.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

template <class Combine>
void for_each_pair(const NodeView& node, Tensor& output, Combine combine) {
  const Tensor& a = node.data(0);
  const Tensor& b = node.data(1);
  StridedWalk at_a = broadcast_walk(aligned_shape(node, 0), output.shape());
  StridedWalk at_b = broadcast_walk(aligned_shape(node, 1), output.shape());
  for (int64_t i = 0; i < output.size(); ++i) {
    output.set_integer(i, combine(a.integer(at_a.next()), b.integer(at_b.next())));
  }
}

/// Both multipliers take the shift of the larger one, so the sum is rounded once.
void add(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const double factor_a = node.input(0).scale() / node.output().scale();
  const double factor_b = node.input(1).scale() / node.output().scale();
  const int shift = Multiplier::of(std::max(factor_a, factor_b), arithmetic).shift;
  const Int128 multiplier_a = Multiplier::at_shift(factor_a, shift).value;
  const Int128 multiplier_b = Multiplier::at_shift(factor_b, shift).value;
  for_each_pair(node, out[0], [&](int64_t a, int64_t b) {
    return saturate(shift_rounded(a * multiplier_a + b * multiplier_b, shift, arithmetic.rounding),
                    out[0].dtype());
  });
}

void mul(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const Requantiser requantise(node.input(0).scale() * node.input(1).scale(), node.output(),
                               arithmetic);
  for_each_pair(node, out[0], [&](int64_t a, int64_t b) { return requantise(Int128{a} * b); });
}

void clamp(const NodeView& node, const Arithmetic& arithmetic, ClipBounds bounds, Tensor& output) {
  const int64_t low = quantise(bounds.low, output.type());
  const int64_t high = quantise(bounds.high, output.type());
  output = rescaled(node.data(0), output.type(), arithmetic);
  for (int64_t i = 0; i < output.size(); ++i) {
    output.set_integer(i, std::min(std::max(output.integer(i), low), high));
  }
}

const bool registered = fixed_kernels().add({
    {"bpu/Add", add},
    {"bpu/Mul", mul},
    {"bpu/Relu", [](auto& node, auto& arithmetic,
                    Outputs out) { clamp(node, arithmetic, {0, INFINITY}, out[0]); }},
    {"bpu/Clip", [](auto& node, auto& arithmetic,
                    Outputs out) { clamp(node, arithmetic, clip_bounds(node), out[0]); }},
});

}  // namespace
}  // namespace opsweep
