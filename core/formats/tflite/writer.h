#pragma once

#include "core/graph.h"

namespace opsweep {

struct TfliteModel {
  /// Empty if there is an objection.
  std::string bytes;
  /// Why TFLite cannot say what the graph does.
  std::string objection;
  /// For each node of the graph, the tensor that its own operator writes. Transposes and padding
  /// may lie around that operator.
  std::vector<std::string> results;
};

/// A typed graph of nnapi.* operations as a .tflite model with the same inputs and outputs.
TfliteModel write_tflite(const Graph& graph);

}  // namespace opsweep
