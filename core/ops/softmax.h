#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The axes [first, last) that a softmax runs over: before opset 13, all from `axis` on.
std::pair<size_t, size_t> softmax_axes(const NodeView& node);

AxisSplit softmax_split(const NodeView& node);

}  // namespace opsweep
