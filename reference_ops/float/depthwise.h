#pragma once

#include "reference_ops/shifted_plane.h"

namespace opsweep {

/// The correctly rounded float32 convolution of a node that has this plane.
void convolve_depthwise(const NodeView& node, const ShiftedPlane& plane, Tensor& output);

}  // namespace opsweep
