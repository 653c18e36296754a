#pragma once

#include <cstdint>
#include <vector>

#include "core/vector_path.h"

namespace opsweep::sim {

/// A product of unsigned and signed bytes, in the layout that vector dot-product instructions take.
/// Up to 65,536 terms, no sum can overflow.
struct ByteProduct {
  static constexpr int64_t row_multiple = 8;
  static constexpr int64_t block_columns = 16;

  /// [rows][quads][4], with rows a multiple of row_multiple.
  const uint8_t* left;
  /// [blocks][quads][block_columns][4].
  const int8_t* right;
  /// [rows][blocks][block_columns].
  int32_t* sums;
  int64_t rows;
  int64_t quads;
  int64_t blocks;
};

/// The right operand of a ByteProduct, and each column's sum.
struct PackedColumns {
  /// Takes [count][terms] bytes, with the bits of `flip` inverted.
  void pack(const int8_t* weights, int64_t count, int64_t terms, uint8_t flip = 0);

  int64_t quads = 0;
  int64_t blocks = 0;
  std::vector<int8_t> bytes;
  std::vector<int32_t> totals;
};

void multiply(const ByteProduct& product, VectorPath path = vector_path());

}  // namespace opsweep::sim
