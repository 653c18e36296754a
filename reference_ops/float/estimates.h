#pragma once

#include "reference_ops/float/products.h"

namespace opsweep {

// Binary64 sums in whatever order is fastest. Their bits depend on the processor, so only a result
// that their error bounds prove may leave the reference.

/// Every row of `a` with every row of `b`, laid out as by rounded_products.
std::vector<double> estimated_products(const Rows& a, const Rows& b);

std::vector<double> row_norms(const Rows& rows);

}  // namespace opsweep
