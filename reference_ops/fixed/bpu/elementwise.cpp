#include <algorithm>
#include <cmath>

#include "core/ops/unary.h"
#include "reference_ops/fixed/bpu/requantiser.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

void clamp(const NodeView& node, const Arithmetic& arithmetic, ClipBounds bounds, Tensor& output) {
  const int64_t low = quantise(bounds.low, output.type());
  const int64_t high = quantise(bounds.high, output.type());
  output = rescaled(node.data(0), output.type(), arithmetic);
  for (int64_t i = 0; i < output.size(); ++i) {
    output.set_integer(i, std::min(std::max(output.integer(i), low), high));
  }
}

/// `whole` takes a real number with so many bits of fraction to the step function's value.
FixedKernel stepping(Int128 (*whole)(Int128 value, int fraction_bits)) {
  return [whole](const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
    const Tensor& input = node.data(0);
    const Multiplier scale = Multiplier::of(input.type().scale(), arithmetic);
    const Requantiser requantise(1, node.output(), arithmetic);
    for (int64_t i = 0; i < input.size(); ++i) {
      const Int128 step = whole(Int128{input.integer(i)} * scale.value, scale.shift);
      out[0].set_integer(i, requantise(saturate(step, DType::int32)));
    }
  };
}

void batch_normalisation(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  if (out.size() > 1 || node.rank(1) != 1 || node.rank(0) < 2) {
    return compute_in_float(node, out);
  }
  const auto parameter = [&](size_t i) { return dequantise(node.data(i)).reals(); };
  const std::vector<double> gain = parameter(1);
  const std::vector<double> bias = parameter(2);
  const std::vector<double> mean = parameter(3);
  const std::vector<double> variance = parameter(4);
  std::vector<double> factors;
  std::vector<double> offsets;
  double largest = 0;
  for (size_t c = 0; c < gain.size(); ++c) {
    const double slope = gain[c] / std::sqrt(variance[c] + node.real("epsilon"));
    factors.push_back(slope * node.input(0).scale() / node.output().scale());
    offsets.push_back((bias[c] - mean[c] * slope) / node.output().scale());
    largest = std::max(largest, std::abs(factors.back()));
  }
  const int shift = std::min(Multiplier::of(largest, arithmetic).shift, 32);
  const int offset_bits = std::min(shift, 8);
  const Tensor& input = node.data(0);
  const auto [outer, channels, inner] = split_around(input.shape(), 1, 2);
  for (int64_t plane = 0; plane < outer * channels; ++plane) {
    const Int128 multiplier = to_fixed(factors[plane % channels], shift);
    const Int128 offset = to_fixed(offsets[plane % channels], offset_bits) << (shift - offset_bits);
    for (int64_t i = plane * inner; i < (plane + 1) * inner; ++i) {
      const Int128 sum = input.integer(i) * multiplier + offset;
      out[0].set_integer(i,
                         saturate(shift_rounded(sum, shift, arithmetic.rounding), out[0].dtype()));
    }
  }
}

const bool registered = fixed_kernels().add({
    {"bpu/Floor", stepping([](Int128 x, int bits) { return x >> bits; })},
    {"bpu/Ceil",
     stepping([](Int128 x, int bits) { return (x + (Int128{1} << bits) - 1) >> bits; })},
    {"bpu/Round",
     stepping([](Int128 x, int bits) { return shift_rounded(x, bits, Rounding::half_even); })},
    {"bpu/Sign", stepping([](Int128 x, int) { return std::clamp<Int128>(x, -1, 1); })},
    {"bpu/BatchNormalization", batch_normalisation},
    {"bpu/Relu", [](auto& node, auto& arithmetic,
                    Outputs out) { clamp(node, arithmetic, {0, INFINITY}, out[0]); }},
    {"bpu/Clip", [](auto& node, auto& arithmetic,
                    Outputs out) { clamp(node, arithmetic, clip_bounds(node), out[0]); }},
});

}  // namespace
}  // namespace opsweep
