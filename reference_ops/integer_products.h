#pragma once

#include <vector>

#include "reference_ops/rows.h"

namespace opsweep {

/// Every row of `a` with every row of `b`, at [row of a × b.count + row of b]. Exact, for factors
/// of up to 17 bits.
std::vector<int64_t> integer_products(const Rows<int32_t>& a, const Rows<int32_t>& b);

}  // namespace opsweep
