#pragma once

#include "core/json.h"

namespace opsweep {

struct RulePlan;
struct StoredRun;

/// An entry of a summary's `rules.list`, before any of its cases has run.
Json describe_rule_plan(const RulePlan& rule);

/// Reads the run's results, and adds to its summary the counts, the comparisons, the operators and
/// what became of `rules`, a list of such entries.
void summarise(StoredRun& run, Json rules);

}  // namespace opsweep
