#pragma once

#include <functional>
#include <span>

#include "models/npu/hw/block.h"

namespace opsweep::npu {

/// A block of float16 or float32 values. A partial sum moves down its column and comes back to the
/// top for the next fold, so each takes its terms in order, by fused multiply-adds.
struct FloatBlock : Block {
  DType accumulator = DType::float32;
  /// Writes one row of activations, and for each whether it is to be added.
  std::function<void(int64_t row, double* values, uint8_t* live)> feed;
  /// Writes the values from which one row's sums start.
  std::function<void(int64_t row, double* sums)> seed;
  /// Takes one row of sums, which it may change.
  std::function<void(int64_t row, double* sums)> drain;
};

void multiply(const FloatBlock& block);

/// a + b with one rounding to a float type.
double rounded_sum(double a, double b, DType type);

}  // namespace opsweep::npu
