#pragma once

#include "core/ops/window.h"

namespace opsweep {

/// The window of a node whose spatial sizes and kernel are not those of its first two inputs.
Window window_over(const NodeView& node, const Shape& sizes, const Shape& kernel);

}  // namespace opsweep
