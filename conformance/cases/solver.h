#pragma once

#include "conformance/cases/case_space.h"
#include "conformance/cases/side.h"

namespace opsweep {

/// What a case must satisfy.
struct Goal {
  /// Rules that it must meet.
  std::vector<const Rule*> met;
  /// A column that must not accept it.
  const Column* declined_by = nullptr;
  /// A comparison that must alone decide its rule, at the edge or as near to it as can be found.
  std::optional<Side> side;
  /// A huge case must have samples small enough to be slabs.
  bool in_slabs = false;
};

/// Searches a row's knobs for a cheap case that meets the goal, trying at most `budget` settings.
/// Null if it gives up. The search is deterministic, and breaks ties by the least parameters.
ProbePtr solve(CaseSpace& space, const Params& start, const Goal& goal, int budget);

}  // namespace opsweep
