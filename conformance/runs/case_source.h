#pragma once

#include <filesystem>

#include "conformance/cases/plan.h"
#include "conformance/verdicts/result.h"

namespace opsweep {

/// Values to try for each parameter, spelled as in a case's id. "1..8" stands for a range.
using Grid = std::map<std::string, std::vector<std::string>>;

/// Where the selected operators' cases come from. With nothing set, from the target's rules.
struct CaseSource {
  /// Every combination of these values, with the other parameters as in the row's plainest case.
  Grid grid;
  /// The cases that failed in this run.
  std::filesystem::path failed_in;

  /// Hands the plan over in parts and keeps none. Returns how many points of the grid gave no
  /// valid case.
  int64_t plan_in_parts(const Target& target, const Selection& selection,
                        const std::function<void(Plan)>& take) const;
  Plan plan(const Target& target, const Selection& selection) const;

  /// The level and seed that hold where the user gives none: those of `failed_in`, if it is set.
  Selection default_selection() const;
};

/// The graph of a case whose `op` is "graphs". Nothing for another case.
std::optional<GraphSpec> graph_of_result(const Target& target, const CaseLabel& result);

/// The case that a result speaks of. Throws InputError if the target has it no more.
CaseSpec case_of_result(const Target& target, const Selection& selection, const CaseLabel& result);

}  // namespace opsweep
