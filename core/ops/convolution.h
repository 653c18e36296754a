#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// Throws InputError unless the weights, in the node's groups, fit its input's channels.
void require_grouped_weights(const NodeView& node);

}  // namespace opsweep
