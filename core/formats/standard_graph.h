#pragma once

#include "core/graph.h"

namespace opsweep {

struct Operator;

/// False for the domains that no ONNX runtime has, whose composites are exported as their parts.
bool is_exported_whole(const Operator& op);

/// The graph without quantisation on its tensors: each node reads through DequantizeLinear and
/// writes through QuantizeLinear. The opset rises to what those need (10; 13 for per-channel
/// scales; 21 for 16 bits) and the nodes are upgraded to keep their meaning. ONNX cannot quantise
/// to int32, so such a result stays float32.
Graph to_standard_graph(const Graph& graph);

}  // namespace opsweep
