#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The type of an Optional node's result: its input's, or else the one that its attribute names.
TensorType optional_type_of(const NodeView& node);

}  // namespace opsweep
