#pragma once

#include "reference_ops/fixed/arithmetic.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {

/// An operator on quantised tensors. The outputs' quantisation is given, not computed.
using FixedKernel = std::function<void(const NodeView&, const Arithmetic&, Outputs)>;

/// Keyed by "profile/Operator". An operator that only moves data needs no entry: "profile/*" runs
/// it. "profile/**", if there is one, runs any other that is not a composite, recurrent or random.
Registry<FixedKernel>& fixed_kernels();

/// Null if the profile does not define the node's operator.
const FixedKernel* find_fixed_kernel(const NodeView& node, const Arithmetic& arithmetic);

/// Whether the node's first data operand holds quantised codes.
bool is_quantised(const NodeView& node);

/// Whether the node is quantised, and the profile has a kernel for it or for each of its parts.
bool has_fixed_point_definition(const NodeView& node, const Arithmetic& arithmetic);

/// Runs a node of a typed graph: in fixed point if it is quantised and the profile has a kernel
/// for it, otherwise on dequantised values.
void evaluate_node_fixed(Graph& graph, const Node& node, const Arithmetic& arithmetic);

std::vector<Tensor> evaluate_fixed(Graph graph, std::span<const Tensor> inputs,
                                   const Arithmetic& arithmetic);

}  // namespace opsweep
