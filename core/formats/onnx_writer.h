#pragma once

#include <string>

#include "core/graph.h"

namespace opsweep {

/// For some inputs and outputs of a graph, the symbol of each axis; empty where its size is fixed.
using OpenAxes = std::map<std::string, std::vector<std::string>>;

/// The graph as a standard ONNX model; see to_standard_graph for quantised ones.
std::string write_onnx(const Graph& graph, const OpenAxes& open = {});

/// A tensor as a TensorProto, as in ONNX's test data.
std::string write_onnx_tensor(const std::string& name, const Tensor& tensor);

}  // namespace opsweep
