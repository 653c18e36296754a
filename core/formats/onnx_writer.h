#pragma once

#include <string>

#include "core/graph.h"

namespace opsweep {

/// The graph as a standard ONNX model; see to_standard_graph for quantised ones.
std::string write_onnx(const Graph& graph);

/// A tensor as a TensorProto, as in ONNX's test data.
std::string write_onnx_tensor(const std::string& name, const Tensor& tensor);

}  // namespace opsweep
