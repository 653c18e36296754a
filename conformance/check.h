#pragma once

#include "conformance/json.h"
#include "conformance/target.h"

namespace opsweep {

struct NodeCheck {
  std::string name;
  std::string op;
  /// By the list, for the node as it stands.
  Judgement judgement;
  /// After the graph passes.
  Placement predicted;
};

struct ModelCheck {
  std::string target;
  std::vector<std::string> notes;
  std::vector<NodeCheck> nodes;
};

/// Judges each node of a freshly read model, from shapes alone. A float model is judged as it would
/// be after the target's default quantisation.
ModelCheck check_model(Graph graph, const Target& target);

Json describe_check(const ModelCheck& check);

}  // namespace opsweep
