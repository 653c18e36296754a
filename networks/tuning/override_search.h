#pragma once

#include "networks/deployment.h"
#include "networks/inputs/samples.h"

namespace opsweep {

struct FoundOverrides {
  /// The cosine that was asked for.
  double goal;
  /// To follow the user's own. Each names one node, and asks for int16 or for the CPU.
  std::vector<NodeOverride> overrides;
  /// The least over the samples that judged them.
  double cosine = 0;
  /// How many those were, none of which set a scale. Zero if one sample had to do both.
  size_t held_out = 0;
};

/// Searches for few overrides with which every output of a freshly read model reaches the cosine.
/// It uses the calibration samples, and the input only if there are none.
FoundOverrides find_overrides(const Graph& graph, const Deployment& deployment,
                              const ModelOptions& options, const SampleSources& sources,
                              double goal);

}  // namespace opsweep
