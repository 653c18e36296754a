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

/// A model that is only compiled may hold codes that TFLite's kernels would misread.
enum class TfliteUse { running, compiling };

/// A typed graph as a .tflite model with the same inputs and outputs. Its nodes are nnapi.*
/// operations, or the few others that are one TFLite operator each.
TfliteModel write_tflite(const Graph& graph, TfliteUse use = TfliteUse::running);

}  // namespace opsweep
