#pragma once

#include "core/graph.h"

namespace opsweep {

/// Gives a float32 graph the types that it would have after quantisation: `codes` for feature maps
/// and weights, int32 for biases. Scales are left at 1 and data as it is, so the result serves
/// only to judge placement.
void assume_quantised(Graph& graph, DType codes);

}  // namespace opsweep
