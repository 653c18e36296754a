#include <algorithm>
#include <cmath>
#include <functional>

#include "core/ops/binary.h"
#include "reference_ops/fixed/bpu/requantiser.h"
#include "reference_ops/fixed/bpu/table.h"

namespace opsweep {
namespace {

/// An input's codes in the order of the output's elements.
class Codes {
 public:
  Codes(const NodeView& node, size_t input)
      : tensor_(&node.data(input)),
        walk_(broadcast_walk(aligned_shape(node, input), node.output().shape)) {}

  int64_t next() { return tensor_->integer(walk_.next()); }

 private:
  const Tensor* tensor_;
  StridedWalk walk_;
};

template <class Combine>
void for_each_pair(const NodeView& node, Tensor& output, Combine combine) {
  Codes a(node, 0);
  Codes b(node, 1);
  for (int64_t i = 0; i < output.size(); ++i) {
    output.set_integer(i, combine(a.next(), b.next()));
  }
}

/// Multipliers that all take the shift of the largest, so that their products can be combined
/// before the one rounding.
struct CommonShift {
  CommonShift(const std::vector<double>& factors, const Arithmetic& arithmetic)
      : shift(Multiplier::of(std::ranges::max(factors), arithmetic).shift),
        rounding(arithmetic.rounding) {
    for (const double factor : factors) {
      multipliers.push_back(Multiplier::at_shift(factor, shift).value);
    }
  }

  int64_t code_of(Int128 value, DType type) const {
    return saturate(shift_rounded(value, shift, rounding), type);
  }

  int shift;
  Rounding rounding;
  std::vector<Int128> multipliers;
};

template <class Combine>
FixedKernel folding(Combine combine) {
  return [combine](const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
    std::vector<double> factors;
    std::vector<Codes> inputs;
    for (size_t k = 0; k < node.input_count(); ++k) {
      factors.push_back(node.input(k).scale() / node.output().scale());
      inputs.emplace_back(node, k);
    }
    const CommonShift common(factors, arithmetic);
    for (int64_t i = 0; i < out[0].size(); ++i) {
      Int128 result = inputs[0].next() * common.multipliers[0];
      for (size_t k = 1; k < inputs.size(); ++k) {
        result = combine(result, inputs[k].next() * common.multipliers[k]);
      }
      out[0].set_integer(i, common.code_of(result, out[0].dtype()));
    }
  };
}

template <class Compare>
FixedKernel comparing(Compare compare) {
  return [compare](const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
    const CommonShift common({node.input(0).scale(), node.input(1).scale()}, arithmetic);
    for_each_pair(node, out[0], [&](int64_t a, int64_t b) {
      return compare(a * common.multipliers[0], b * common.multipliers[1]) ? 1 : 0;
    });
  };
}

void mul(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const Requantiser requantise(node.input(0).scale() * node.input(1).scale(), node.output(),
                               arithmetic);
  for_each_pair(node, out[0], [&](int64_t a, int64_t b) { return requantise(Int128{a} * b); });
}

void divide(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  constexpr int bits = 40;
  const Requantiser requantise(std::ldexp(node.input(0).scale() / node.input(1).scale(), -bits),
                               node.output(), arithmetic);
  for_each_pair(node, out[0], [&](int64_t a, int64_t b) {
    return requantise(Int128{a} * reciprocal(b, bits, arithmetic.rounding));
  });
}

void prelu(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const double factor = node.input(0).scale() / node.output().scale();
  const CommonShift common({factor, factor * node.input(1).scale()}, arithmetic);
  for_each_pair(node, out[0], [&](int64_t x, int64_t slope) {
    return common.code_of(x * (x < 0 ? slope * common.multipliers[1] : common.multipliers[0]),
                          out[0].dtype());
  });
}

const bool registered = fixed_kernels().add({
    {"bpu/Add", folding(std::plus())},
    {"bpu/Sub", folding(std::minus())},
    {"bpu/Sum", folding(std::plus())},
    {"bpu/Max", folding([](Int128 a, Int128 b) { return std::max(a, b); })},
    {"bpu/Min", folding([](Int128 a, Int128 b) { return std::min(a, b); })},
    {"bpu/Mul", mul},
    {"bpu/Div", divide},
    {"bpu/PRelu", prelu},
    {"bpu/Equal", comparing(std::equal_to())},
    {"bpu/Greater", comparing(std::greater())},
    {"bpu/GreaterOrEqual", comparing(std::greater_equal())},
    {"bpu/Less", comparing(std::less())},
    {"bpu/LessOrEqual", comparing(std::less_equal())},
});

}  // namespace
}  // namespace opsweep
