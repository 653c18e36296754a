#pragma once

#include <vector>

#include "core/ops/resize.h"

namespace opsweep {

struct Sample {
  int64_t index;
  double weight;
};

/// For each output position of an axis, the inputs that it blends. An empty list means that the
/// position lies outside the input and takes the extrapolation value. `nudge` moves every source
/// coordinate by that fraction of the axis, to show what an inexact coordinate would give.
std::vector<std::vector<Sample>> samples_along(const NodeView& node, const Resizing& resizing,
                                               size_t axis, double nudge = 0);

}  // namespace opsweep
