#include <algorithm>
#include <cmath>

#include "core/ops/binary.h"
#include "reference_ops/fixed/affine/codes.h"

namespace opsweep::affine {
namespace {

/// An input's codes less its zero point, one for each element of the output.
std::vector<int64_t> broadcast_offsets(const NodeView& node, size_t input) {
  const std::vector<int64_t> offsets = offsets_of(node.data(input));
  StridedWalk walk = broadcast_walk(aligned_shape(node, input), node.output().shape);
  std::vector<int64_t> spread(node.output().elements());
  std::ranges::generate(spread, [&] { return offsets[walk.next()]; });
  return spread;
}

/// The inputs meet at a common scale, with `headroom` bits below their own steps.
void add(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  double common = 0;
  int headroom = 20;
  for (size_t i = 0; i < node.input_count(); ++i) {
    common = std::max(common, 2 * node.input(i).scale());
    headroom = size_of(node.input(i).dtype) > 1 ? 15 : headroom;
  }
  std::vector<int64_t> sums(out[0].size());
  for (size_t i = 0; i < node.input_count(); ++i) {
    const Multiplier multiplier = Multiplier::of(node.input(i).scale() / common, arithmetic);
    const int64_t sign = node.node().op == "Sub" && i == 1 ? -1 : 1;
    const std::vector<int64_t> terms = broadcast_offsets(node, i);
    for (size_t j = 0; j < sums.size(); ++j) {
      sums[j] +=
          sign * static_cast<int64_t>(multiplier.apply(terms[j] << headroom, arithmetic.rounding));
    }
  }
  const auto count = static_cast<double>(node.node().op == "Mean" ? node.input_count() : 1);
  const Requantiser requantise(common / (std::ldexp(node.output().scale(), headroom) * count),
                               node.output(), arithmetic);
  std::ranges::transform(sums, sums.begin(), requantise);
  out[0].set_integers(sums);
}

Requantiser of_products(const NodeView& node, const Arithmetic& arithmetic) {
  return {node.input(0).scale() * node.input(1).scale() / node.output().scale(), node.output(),
          arithmetic};
}

template <class Combine>
void combine_pairs(const NodeView& node, Tensor& output, Combine combine) {
  std::vector<int64_t> codes = broadcast_offsets(node, 0);
  std::ranges::transform(codes, broadcast_offsets(node, 1), codes.begin(), combine);
  output.set_integers(codes);
}

void mul(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const Requantiser requantise = of_products(node, arithmetic);
  combine_pairs(node, out[0], [&](int64_t a, int64_t b) { return requantise(Int128{a} * b); });
}

void prelu(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const Requantiser positive(node.input(0).scale() / node.output().scale(), node.output(),
                             arithmetic);
  const Requantiser negative = of_products(node, arithmetic);
  combine_pairs(node, out[0], [&](int64_t x, int64_t slope) {
    return x >= 0 ? positive(x) : negative(Int128{x} * slope);
  });
}

const bool registered = define_kernels({
    {"Add", on_codes(add)},
    {"Sub", on_codes(add)},
    {"Sum", on_codes(add)},
    {"Mean", on_codes(add)},
    {"Mul", on_codes(mul)},
    {"PRelu", on_codes(prelu)},
});

}  // namespace
}  // namespace opsweep::affine
