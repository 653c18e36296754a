#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// Clip's bounds: attributes before opset 11, optional inputs from then on.
struct ClipBounds {
  double low;
  double high;
};

ClipBounds clip_bounds(const NodeView& node);

}  // namespace opsweep
