#pragma once

#include <cstdint>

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

void multiply(const ByteProduct& product, VectorPath path = vector_path());

}  // namespace opsweep::sim
