#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The dimensions that a Shape node returns.
Shape reported_dimensions(const NodeView& node);

}  // namespace opsweep
