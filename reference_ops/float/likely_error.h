#pragma once

// A bound on each element must allow the worst order of summation, and so grows with Σ|term| while
// the sum grows only with √Σterm². These allow what roundings add up to when the terms come in an
// order that does not depend on their values.

#include "reference_ops/float/kernel.h"

namespace opsweep {

/// What the error of a sum depends on.
struct Terms {
  /// Of those that are not zero.
  double count = 0;
  double sum = 0;
  double squares = 0;

  void take(double term) {
    count += term != 0 ? 1 : 0;
    sum += term;
    squares += term * term;
  }

  /// The square of `deviations` standard deviations of the error, when each partial sum is rounded
  /// to `type`, with any bias.
  double squared_error(DType type, double deviations) const;
};

/// For a node that is a sum, a mean, or running sums of terms.
std::vector<double> likely_sum_error(const NodeView& node, size_t output, const Tensor& expected);
std::vector<double> likely_mean_error(const NodeView& node, size_t output, const Tensor& expected);
std::vector<double> likely_scan_error(const NodeView& node, size_t output, const Tensor& expected);

}  // namespace opsweep
