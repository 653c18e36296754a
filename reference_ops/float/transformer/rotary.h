#pragma once

#include <functional>

#include "core/ops/node_view.h"

namespace opsweep {

/// Gives `take` the offset of each element that a RotaryEmbedding turns, and the two products that
/// it sums. Those are exact.
void for_each_turned(const NodeView& node,
                     const std::function<void(int64_t, double, double)>& take);

}  // namespace opsweep
