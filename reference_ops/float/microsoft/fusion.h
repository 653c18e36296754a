#pragma once

// A fused operator means what its parts do, but a device may order, merge and round their steps as
// it likes. So its reference runs the parts in binary64 and rounds once, and its bound is a running
// one: each part adds its own roundings to the errors that it inherits, as in bounded.h.

#include "reference_ops/float/kernel.h"

namespace opsweep::microsoft {

/// How coarsely a device may compute a node.
struct Latitude {
  /// Each step may be rounded to this type.
  DType rounding;
  /// Where a step passes the largest value of this type, its result is open.
  DType range;
  /// How far each element of the first input may be moved beforehand. Empty if not at all.
  std::vector<double> input_errors;
};

/// Every step may be taken in the type of the result.
Latitude in_own_type(const NodeView& node);

FloatKernel fused_kernel(Latitude (*latitude_of)(const NodeView&) = in_own_type);

}  // namespace opsweep::microsoft
