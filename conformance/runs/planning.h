#pragma once

#include "conformance/cases/plan.h"

namespace opsweep {

/// Derives the cases from the target's rules. The plan refers to the target. Throws InputError for
/// an operator that the target does not list.
Plan make_plan(const Target& target, const Selection& selection);

/// The same, but hands over each row's plan in the rows' order, then that of each source of
/// graphs, and keeps none.
void plan_rows(const Target& target, const Selection& selection,
               const std::function<void(Plan)>& take);

}  // namespace opsweep
