#pragma once

#include <cstdint>
#include <vector>

#include "core/tensor.h"

namespace opsweep {

/// The exact dot product of every row of `a` with every row of `b`, at [row of b × a_rows + row of
/// a]. Rows have `length` terms. `Factor` is int16_t or int32_t.
template <class Factor>
std::vector<int64_t> integer_products(const Factor* a, int64_t a_rows, const Factor* b,
                                      int64_t b_rows, int64_t length);

}  // namespace opsweep
