#pragma once

#include "core/tensor.h"

namespace opsweep {

/// A small file may name a sparse tensor of any size, and each is held dense.
constexpr int64_t most_sparse_bytes = int64_t{1} << 32;

/// A tensor of zeros, but for `values` at `indices`: a row-major offset for each value, or a row of
/// coordinates. Throws InputError for an index that is outside or repeated, or too large a shape.
Tensor densified(const Tensor& values, const Tensor& indices, const Shape& shape);

}  // namespace opsweep
