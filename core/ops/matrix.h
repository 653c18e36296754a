#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The sizes of a MatMul or Gemm: `batch` products of an m × k and a k × n matrix.
struct MatrixProduct {
  int64_t m = 1;
  int64_t k = 1;
  int64_t n = 1;
  /// The operands' own batch dimensions, padded with ones to the rank of `batch`.
  Shape batch_a;
  Shape batch_b;
  Shape batch;
  bool transposed_a = false;
  bool transposed_b = false;

  /// The offsets of an element inside one matrix of each operand.
  int64_t offset_a(int64_t row, int64_t term) const {
    return transposed_a ? term * m + row : row * k + term;
  }
  int64_t offset_b(int64_t term, int64_t column) const {
    return transposed_b ? column * k + term : term * n + column;
  }
};

MatrixProduct matrix_product_of(const NodeView& node);

}  // namespace opsweep
