#pragma once

#include "conformance/cases/everyday/fit.h"

namespace opsweep {

/// The knobs of the builder `concat`.
void fit_concat(const NodeView& layer, Fit& fit);

/// Along the layer's axis: of a Concat's inputs, or a Split's outputs.
std::vector<int64_t> part_lengths(const NodeView& layer);

/// The axes that a Squeeze removes or an Unsqueeze adds, counted on the side that has them.
std::vector<size_t> unit_axes(const NodeView& layer);

/// What a Slice does along the axes that it cuts, told by the last of them.
struct SliceCut {
  std::vector<size_t> axes;
  /// The elements left out at the end where it starts, and at the other.
  int64_t first = 0;
  int64_t last = 0;
  int64_t step = 1;
};

SliceCut cut_of(const NodeView& layer);

}  // namespace opsweep
