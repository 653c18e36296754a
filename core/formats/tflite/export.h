#pragma once

#include "core/formats/tflite/schema.h"
#include "core/ops/node_view.h"

namespace opsweep::tflite {

/// Throws InputError if TFLite's kernels would refuse the node's codes or, worse, misread them.
void check_codes(const NodeView& node);

/// Adds to `into` nodes that mean the same, each of which is one TFLite operator: its `op` is the
/// builtin's name, its inputs are in the builtin's order, and its attributes are the builtin's
/// fields. Returns the tensor that the node's own operator writes. Throws InputError if there is
/// none.
std::string export_node(const NodeView& node, Graph& into);

}  // namespace opsweep::tflite
