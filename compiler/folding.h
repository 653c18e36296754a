#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// Gives every value of a freshly read graph its type, and marks those known before execution as
/// constants. Their data is computed only where an operator's parameter needs it, so the work and
/// memory do not grow with the weights or the activations.
void infer_and_fold(Graph& graph);

/// Computes a constant's data, and that of the constants it is made from.
const Tensor& constant_data(Graph& graph, const std::string& name);

/// Whether the node's outputs are known before execution.
bool is_folded(const NodeView& node);

}  // namespace opsweep
