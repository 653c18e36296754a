#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The value of a Constant node, whichever attribute holds it.
Tensor constant_value(const NodeView& node);

}  // namespace opsweep
