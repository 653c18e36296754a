#pragma once

#include <span>

namespace opsweep {

/// A dot product that keeps what each step rounds away.
struct CompensatedSum {
  double sum = 0;
  double lost = 0;
  /// Σ|what was lost|, which is 0 if the sum is exact.
  double lost_magnitude = 0;
};

CompensatedSum compensated_dot(std::span<const double> a, std::span<const double> b);

struct BoundedSum {
  double sum;
  /// At least its distance from the exact sum, before its own last rounding.
  double error;
};

/// Nearly as accurate in a third of the steps, given a `magnitude` that is at least Σ|a·b|. It
/// cannot tell when it is exact.
BoundedSum pivoted_dot(std::span<const double> a, std::span<const double> b, double magnitude);

}  // namespace opsweep
