#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// Gives every value of a freshly read graph its type, and marks those known before execution as
/// constants. Their data is computed only where it may be a parameter, so the work and memory do
/// not grow with the weights or the activations. Results keep any quantisation that the file gave.
/// A size that depends on the inputs' data is marked in its type, and never becomes a constant.
void infer_and_fold(Graph& graph);

/// Is given each node in turn, and the step that types it. It may change the node's results, or
/// define them in place of that step.
using TypingGuard = std::function<void(Node&, const std::function<void()>& infer)>;

void infer_under_guard(Graph& graph, const TypingGuard& guard);

/// Whether the node gives the same results on every run, and a reference computes them.
bool is_repeatable(const Node& node);

/// Whether the node's outputs are known before execution.
bool is_folded(const NodeView& node);

/// Gives every constant its data.
void compute_constants(Graph& graph);

/// Forgets the data of weights that are not quantised, so that later passes do no work on them.
void drop_weights(Graph& graph);

/// Runs a node of a typed graph in real numbers. A shape that depends on data becomes the real one.
void run_on_host(Graph& graph, const Node& node);

/// Gives seeded random values to the constants that a file of structure alone leaves out. Returns
/// whether there were any.
bool invent_missing_weights(Graph& graph);

}  // namespace opsweep
