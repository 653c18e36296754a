#pragma once

#include <span>
#include <vector>

#include "core/dtype.h"

namespace opsweep {

/// Rows of equal length, one after another.
struct Rows {
  const double* values;
  int64_t count;
  int64_t length;

  std::span<const double> row(int64_t i) const { return {values + i * length, size_t(length)}; }
};

/// Σ a·b over `divisor`, correctly rounded to a float type. float64 sums in order instead.
double rounded_dot(DType type, std::span<const double> a, std::span<const double> b,
                   int64_t divisor = 1);

/// Σ terms over `divisor`, in the same way.
double rounded_sum(DType type, std::span<const double> terms, int64_t divisor = 1);

/// The rounded_dot of every row of `a` with every row of `b`, at [row of a × b.count + row of b].
std::vector<double> rounded_products(DType type, const Rows& a, const Rows& b);

}  // namespace opsweep
