#pragma once

#include "core/error.h"
#include "core/formats/tflite/schema.h"
#include "core/graph.h"

namespace opsweep::tflite {

/// An operator as a file has it. Its tensors are values of the graph, with their declared types.
struct StoredOperator {
  const Builtin& builtin;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  Attributes options;
  /// The codes of the values inside a quantised LSTM.
  std::vector<Quantisation> intermediates;
};

/// The file is wrong. Any other InputError of an import may be for something that opsweep lacks.
class Contradiction : public InputError {
 public:
  using InputError::InputError;
};

/// Adds the node that it means, named after its first output, and infers the outputs' shapes.
void import_operator(const StoredOperator& stored, Graph& graph);

}  // namespace opsweep::tflite
