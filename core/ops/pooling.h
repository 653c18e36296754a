#pragma once

#include "core/ops/node_view.h"

namespace opsweep {

/// The p of an LpPool or a GlobalLpPool, which need not be whole at opset 1.
double pool_exponent(const NodeView& node);

}  // namespace opsweep
