#pragma once

#include "core/json.h"
#include "networks/deployment.h"

namespace opsweep {

struct ModelCheck {
  std::string target;
  std::vector<std::string> notes;
  std::vector<NodePlan> nodes;
  int subgraphs = 0;
  /// Why the vendor's tool would not take the model at all. Empty if it would.
  std::string refusal;

  /// The model is refused, or a node's placement is this one or worse.
  bool fails(Placement failing) const;
};

/// Judges each node of a freshly read model, from shapes alone. A float model is judged as it would
/// be after the target's default quantisation.
ModelCheck check_model(Graph graph, const Target& target, const ModelOptions& options = {},
                       const std::string& device = {});

Json describe_check(const ModelCheck& check);

}  // namespace opsweep
