#pragma once

#include <onnx/onnx_pb.h>

namespace opsweep {

/// Respells the nodes of opsets 1 to 5 in the form of the first version that their operator
/// declares. The model keeps its opset.
void respell_early_nodes(onnx::GraphProto& graph, int opset);

}  // namespace opsweep
