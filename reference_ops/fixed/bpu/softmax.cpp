#include "core/ops/softmax.h"

#include <algorithm>
#include <cmath>

#include "reference_ops/fixed/bpu/requantiser.h"
#include "reference_ops/fixed/bpu/table.h"
#include "reference_ops/float/precise.h"

namespace opsweep {
namespace {

constexpr int exponential_bits = 21;
constexpr int reciprocal_bits = 51;

/// A table of e^x in Q21 for x = code − largest code, which is never positive.
KnotTable exponential_table(const TensorType& input, const Arithmetic& arithmetic) {
  KnotTable::Layout layout =
      KnotTable::covering(input, std::ldexp(1.0, -exponential_bits), arithmetic);
  layout.first_code = lowest_of(input.dtype) - highest_of(input.dtype);
  const auto exponential = [](const Tensor& knots) {
    Tensor values(knots.type());
    for (int64_t i = 0; i < knots.size(); ++i) {
      values.set_real(i, exp(Precise(knots.real(i))).rounded_to_odd());
    }
    return values;
  };
  return {layout, exponential, arithmetic.rounding};
}

void softmax(const NodeView& node, const Arithmetic& arithmetic, Outputs out) {
  const auto [outer, length, inner] = softmax_split(node);
  const Tensor& input = node.data(0);
  const KnotTable exponential = exponential_table(input.type(), arithmetic);
  const Requantiser requantise(std::ldexp(1.0, -reciprocal_bits), node.output(), arithmetic);
  std::vector<int64_t> row(length);
  for (int64_t lane = 0; lane < outer * inner && length > 0; ++lane) {
    const int64_t first = lane / inner * length * inner + lane % inner;
    for (int64_t i = 0; i < length; ++i) {
      row[i] = input.integer(first + i * inner);
    }
    const int64_t largest = std::ranges::max(row);
    int64_t sum = 0;
    for (int64_t& value : row) {
      value = exponential(value - largest);
      sum += value;
    }
    const Int128 share = reciprocal(sum, reciprocal_bits, arithmetic.rounding);
    for (int64_t i = 0; i < length; ++i) {
      out[0].set_integer(first + i * inner, requantise(row[i] * share));
    }
  }
}

const bool registered = fixed_kernels().add({{"bpu/Softmax", softmax}});

}  // namespace
}  // namespace opsweep
