#pragma once

#include "conformance/cases/usage/free_sizes.h"

namespace opsweep {

/// The draft's graph, with every axis that is a multiple of this knob made 0. Nothing if the model
/// itself depends on the knob, or if ONNX does not define the result.
std::optional<Graph> emptied_graph(const FreeSizes& free_sizes, const std::string& knob);

bool has_only_empty_outputs(const Graph& graph);

}  // namespace opsweep
