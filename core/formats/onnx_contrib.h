#pragma once

// ONNX Runtime has put two norms of its own in the standard's domain: SimplifiedLayerNormalization,
// and LayerNormalization at the opsets that lack the standard's. In a Graph they are in its domain.

#include "core/formats/onnx_tensor.h"

namespace opsweep {

/// Moves those nodes of a file's graph, and of its bodies, to ONNX Runtime's domain.
void qualify_contrib_nodes(onnx::GraphProto& graph, int opset);

/// Moves them back.
void unqualify_contrib_nodes(onnx::GraphProto& graph);

}  // namespace opsweep
