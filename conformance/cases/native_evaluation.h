#pragma once

#include "conformance/cases/case.h"
#include "reference_ops/fixed/arithmetic.h"

namespace opsweep {

/// Whether the node reads and writes no codes, but for weights in blocks.
bool has_only_plain_values(const NodeView& node);

/// Runs a node as the target's backend would, in a graph that may have codes in one part and floats
/// in another. What the arithmetic leaves open is as the float reference has it.
void evaluate_node_natively(Graph& graph, const Node& node, const Arithmetic& arithmetic);

/// The outputs of a graph case whose native nodes run in that way, and whose others run on the
/// host.
std::vector<Tensor> evaluate_as_documented(const Case& test, const Arithmetic& arithmetic);

}  // namespace opsweep
