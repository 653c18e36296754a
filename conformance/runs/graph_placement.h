#pragma once

#include "conformance/verdicts/graphs/exact_part.h"
#include "conformance/verdicts/result.h"
#include "devices/device.h"

namespace opsweep {

/// Where a device ran the nodes of a graph case, against where the list documents them.
struct GraphPlacement {
  /// Of the worst node; unset if the device cannot tell.
  std::optional<Placement> placed;
  /// What `placed` is to be judged against, so that the verdict table gives the graph's verdict.
  Placement expected = Placement::native;
  /// Those that ran worse than documented come first.
  std::vector<MisplacedNode> misplaced;

  /// "node 'pool' (MaxPool) is documented as native, and was placed as fallback"
  std::string describe() const;
};

GraphPlacement judge_graph_placement(const Target& target, const Case& test,
                                     const Outcome& outcome);

/// How each node was computed, by a device that follows the target's arithmetic.
Computations computations_of(const Case& test, const Outcome& outcome);

}  // namespace opsweep
