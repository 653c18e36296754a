#pragma once

#include <vector>

#include "core/ops/resize.h"

namespace opsweep {

struct Sample {
  int64_t index;
  double weight;
};

/// Keys' cubic convolution kernel, for a distance up to 2.
double cubic_weight(double distance, double a);

/// Where an axis is mirrored: 0 1 2 1 0, or 0 1 2 2 1 0.
enum class Mirror { on_last_element, past_last_element };

/// The element that a position outside [0, size) reflects to.
int64_t reflected(int64_t position, int64_t size, Mirror mirror);

/// For each output position of an axis, the inputs that it blends. An empty list means that the
/// position lies outside the input and takes the extrapolation value. `nudge` moves every source
/// coordinate by that fraction of the axis, to show what an inexact coordinate would give.
std::vector<std::vector<Sample>> samples_along(const NodeView& node, const Resizing& resizing,
                                               size_t axis, double nudge = 0);

}  // namespace opsweep
