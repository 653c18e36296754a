#pragma once

#include "compiler/compilation.h"
#include "core/json.h"

namespace opsweep {

struct ModelCheck {
  std::string target;
  std::vector<std::string> notes;
  std::vector<NodePlan> nodes;
  int subgraphs = 0;
};

/// Judges each node of a freshly read model, from shapes alone. A float model is judged as it would
/// be after the target's default quantisation.
ModelCheck check_model(Graph graph, const Target& target, const ModelOptions& options = {});

Json describe_check(const ModelCheck& check);

}  // namespace opsweep
