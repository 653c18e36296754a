#pragma once

#include <span>
#include <vector>

#include "core/dtype.h"
#include "reference_ops/row_products.h"

namespace opsweep {

/// Σ a·b over `divisor`, correctly rounded to a float type. float64 sums in order instead.
double rounded_dot(DType type, std::span<const double> a, std::span<const double> b,
                   int64_t divisor = 1);

/// Σ terms over `divisor`, in the same way.
double rounded_sum(DType type, std::span<const double> terms, int64_t divisor = 1);

/// The rounded_dot of every row of `a` with every row of `b`, at [row of a × b.count + row of b].
std::vector<double> rounded_products(DType type, const Rows<double>& a, const Rows<double>& b);

}  // namespace opsweep
