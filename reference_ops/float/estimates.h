#pragma once

// Binary64 sums in whatever order is fastest. Their bits depend on the processor, so only a result
// that an error bound proves may leave the reference.

#include <vector>

#include "reference_ops/rows.h"

namespace opsweep {

/// Every row of `a` with every row of `b`, at [row of a × b.count + row of b]. A zero may have
/// either sign.
std::vector<double> estimated_products(const Rows<double>& a, const Rows<double>& b);

/// The most roundings that lie between a term and the estimate of a sum of this length.
int64_t estimate_depth(int64_t length);

/// Euclidean norms.
std::vector<double> row_norms(const Rows<double>& rows);

/// At most the weight of the lowest bit that is set in any value. Infinite if all are zero.
double finest_step(std::span<const double> values);

}  // namespace opsweep
