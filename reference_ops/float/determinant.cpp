#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// Gaussian elimination with partial pivoting, in binary64. It overwrites the matrix.
double determinant(std::span<double> matrix, int64_t size) {
  const auto at = [&](int64_t row, int64_t column) -> double& {
    return matrix[row * size + column];
  };
  double product = 1;
  for (int64_t k = 0; k < size; ++k) {
    int64_t pivot = k;
    for (int64_t row = k + 1; row < size; ++row) {
      pivot = std::abs(at(row, k)) > std::abs(at(pivot, k)) ? row : pivot;
    }
    if (pivot != k) {
      std::swap_ranges(&at(k, 0), &at(k, 0) + size, &at(pivot, 0));
      product = -product;
    }
    product *= at(k, k);
    for (int64_t row = k + 1; row < size && at(k, k) != 0; ++row) {
      const double factor = at(row, k) / at(k, k);
      for (int64_t column = k + 1; column < size; ++column) {
        at(row, column) -= factor * at(k, column);
      }
    }
  }
  return product;
}

void det(const NodeView& node, Outputs out) {
  const int64_t size = node.shape(0).back();
  std::vector<double> values = node.data(0).reals();
  for (int64_t i = 0; i < out[0].size(); ++i) {
    out[0].set_real(i, determinant(std::span(values).subspan(i * size * size, size * size), size));
  }
}

/// Elimination gives the determinant of a matrix whose rows or columns are each off by a sum's
/// error. Hadamard's inequality, by rows or by columns, bounds what that changes.
std::vector<double> det_tolerance(const NodeView& node, const Tensor& expected) {
  const int64_t size = node.shape(0).back();
  const Tensor& input = node.data(0);
  const FloatFormat format = format_of(expected.dtype());
  const double relative = static_cast<double>(size) * summation_error(expected.dtype(), size);
  std::vector<double> bounds(expected.size());
  for (int64_t i = 0; i < expected.size(); ++i) {
    const auto norms = [&](int64_t between, int64_t within) {
      double product = 1;
      for (int64_t line = 0; line < size; ++line) {
        double squares = 0;
        for (int64_t k = 0; k < size; ++k) {
          const double value = input.real(i * size * size + line * between + k * within);
          squares += value * value;
        }
        product *= std::sqrt(squares);
      }
      return product;
    };
    const double volume = std::max(norms(size, 1), norms(1, size));
    // Which infinities cancel depends on the pivots.
    bounds[i] = std::isfinite(volume)
                    ? relative * volume + static_cast<double>(size) * format.ulp(0)
                    : INFINITY;
  }
  return bounds;
}

const bool registered = float_kernels().add({{"Det", {det, det_tolerance}}});

}  // namespace
}  // namespace opsweep
