#pragma once

// The one evaluator of graphs. A walk hands each node to a step, which is what tells one arithmetic
// from another. A node's types are worked out when its inputs hold data, so sizes may depend on it.

#include "reference_ops/float/kernel.h"

namespace opsweep {

/// Gives a node's outputs their values, once its inputs have theirs.
using NodeStep = std::function<void(Graph&, const Node&)>;

/// The step that runs evaluate_node_in_order.
NodeStep steps_in_order(DType accumulator);

/// Which values still hold their data after a walk.
enum class Keep { everything, outputs };

void evaluate_graph(Graph& graph, const NodeStep& step, Keep keep = Keep::everything);

using TensorKernel = std::function<void(const NodeView&, Outputs)>;

/// Runs a kernel on outputs of the types that the graph gives them.
void run_tensor_kernel(Graph& graph, const Node& node, const TensorKernel& kernel);

/// An operator on sequences, optionals or bodies, whose results' types follow from running it. It
/// passes tensors on untouched, and leaves all other work to `step`: its bodies' nodes, and the
/// cutting and joining of tensors. So `step` sees everything that becomes of a tensor.
using ValueKernel = std::function<std::vector<Value>(const NodeView&, const NodeStep& step)>;

Registry<ValueKernel>& value_kernels();

/// Whether the node needs a ValueKernel.
bool works_on_values(const NodeView& node);

/// Runs a node on unquantised values. Its bodies or parts go to `inner`, and `kernel` computes it
/// if it has neither.
void evaluate_node_with(Graph& graph, const Node& node, const NodeStep& inner,
                        const TensorKernel& kernel);

}  // namespace opsweep
