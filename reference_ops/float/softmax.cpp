#include "core/ops/softmax.h"

#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/portable_math.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// In binary64: subtract the largest, exponentiate, sum in index order, divide, and round once.
void softmax(const NodeView& node, Outputs out) {
  const auto [outer, length, inner] = softmax_split(node);
  const Tensor& input = node.data(0);
  std::vector<double> row(length);
  for (int64_t lane = 0; lane < outer * inner && length > 0; ++lane) {
    const int64_t first = lane / inner * length * inner + lane % inner;
    for (int64_t i = 0; i < length; ++i) {
      row[i] = input.real(first + i * inner);
    }
    const double largest = std::ranges::max(row);
    double sum = 0;
    for (double& value : row) {
      value = portable_exp(value - largest);
      sum += value;
    }
    for (int64_t i = 0; i < length; ++i) {
      out[0].set_real(first + i * inner, row[i] / sum);
    }
  }
}

/// The sum's error and 8 ULPs, plus a floor of half an ULP of 1: rounding x − max costs a result y
/// up to y·|ln y| half-ULPs of 1, which is never more than that.
std::vector<double> softmax_tolerance(const NodeView& node, const Tensor& expected) {
  const double relative = summation_error(expected.dtype(), softmax_split(node).length);
  std::vector<double> bounds = within_ulps(8, 0.5)(node, expected);
  for (int64_t i = 0; i < expected.size(); ++i) {
    bounds[i] += relative * expected.real(i);
  }
  return bounds;
}

const bool registered = float_kernels().add({{"Softmax", {softmax, softmax_tolerance}}});

}  // namespace
}  // namespace opsweep
