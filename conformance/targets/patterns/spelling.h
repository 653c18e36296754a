#pragma once

#include "core/graph.h"

namespace opsweep {

/// Rewrites a node as the graph's opset has it, so that one text serves every opset. Axes, bounds,
/// sizes and the like may be written as attributes or as constant inputs, and go where that opset
/// wants them. The node's inputs must have types. Throws InputError where there is no such
/// spelling.
void spell_for_opset(Graph& graph, Node& node);

}  // namespace opsweep
