#pragma once

#include "core/ops/operator.h"

// Operators whose outputs' sizes depend on their inputs' values. The choice of elements is made
// here, since the shape function needs it.

namespace opsweep {

/// The offsets of the elements that are not zero.
std::vector<int64_t> nonzero_offsets(const Tensor& tensor);

/// The input of a Compress or Unique around its axis, or flattened if it has none.
AxisSplit selection_split(const NodeView& node);

/// For each distinct slice of a Unique's input, in the output's order, the positions that hold it.
/// The two zeros are equal; NaNs equal each other, and sort last.
std::vector<std::vector<int64_t>> unique_groups(const NodeView& node);

/// The batch, class and box of each box that a NonMaxSuppression keeps, one after another.
std::vector<int64_t> surviving_boxes(const NodeView& node);

}  // namespace opsweep
