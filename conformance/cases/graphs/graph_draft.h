#pragma once

#include "conformance/cases/draft.h"

namespace opsweep {

/// A graph case before it has data and scales, as a Draft is for one operator.
///
/// Every value has its type, and a quantised one a stand-in for its Quantisation. Every node has a
/// name of its own. An input or a constant either holds its data already, or is among `sources`.
struct GraphDraft {
  Graph graph;
  /// Their values are drawn, with weights scaled by their fan-in, unless they are `given`.
  std::vector<Source> sources;
  /// Real values for sources. A quantised source gets scales that hold them.
  std::map<std::string, Tensor> given;
  Encodings encodings;
  /// Turned on for every node whose row names them.
  Options options;

  /// Throws Error if there is none of that name.
  Source& source(const std::string& name);
};

/// Makes a draft of a typed graph in real numbers.
///
/// Its float32 values take the case's type. In a quantised type, weights and biases get the
/// target's types for those, and parameters stay real. Inputs and constants become sources, with
/// the kind and domain of the operand that reads them, and any data of theirs is `given`. A
/// parameter that holds data stays as it is. Nodes without a name, or with another's, get one.
/// Options are turned on where that makes a node native. Throws InputError if a node cannot have
/// that type.
GraphDraft draft_in_type(const Target& target, const CaseType& type, Graph real);

}  // namespace opsweep
