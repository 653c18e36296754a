#pragma once

#include "reference_ops/row_products.h"

namespace opsweep {

/// Euclidean norms, summed in whatever order is fastest.
std::vector<double> row_norms(const Rows<double>& rows);

/// At most the weight of the lowest bit that is set in any value. Infinite if all are zero.
double finest_step(std::span<const double> values);

}  // namespace opsweep
