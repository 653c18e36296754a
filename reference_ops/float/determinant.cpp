#include <algorithm>
#include <cmath>

#include <Eigen/LU>

#include "core/float_format.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

using Square = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Square matrix_at(const std::vector<double>& values, int64_t index, int64_t size) {
  return Square::Map(values.data() + index * size * size, size, size);
}

/// Elimination with partial pivoting, in binary64.
void det(const NodeView& node, Outputs out) {
  const std::vector<double> values = node.data(0).reals();
  for (int64_t i = 0; i < out[0].size(); ++i) {
    out[0].set_real(i, matrix_at(values, i, node.shape(0).back()).determinant());
  }
}

/// Elimination gives the determinant of a matrix whose rows or columns are each off by a sum's
/// error. Hadamard's inequality, by rows or by columns, bounds what that changes.
std::vector<double> det_tolerance(const NodeView& node, const Tensor& expected) {
  const int64_t size = node.shape(0).back();
  const std::vector<double> values = node.data(0).reals();
  const FloatFormat format = format_of(expected.dtype());
  const double relative = static_cast<double>(size) * summation_error(expected.dtype(), size);
  std::vector<double> bounds(expected.size());
  for (int64_t i = 0; i < expected.size(); ++i) {
    const Square matrix = matrix_at(values, i, size);
    const double volume = std::max(matrix.rowwise().norm().prod(), matrix.colwise().norm().prod());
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
