#pragma once

#include "core/ops/window.h"

namespace opsweep {

/// The window that would cut a Col2Im's result into its input's columns.
Window column_window_of(const NodeView& node);

}  // namespace opsweep
