#pragma once

// The last step of planning, which works on the cases that the others have found.

#include "conformance/cases/plan.h"

namespace opsweep {

/// Gives several inferences to one of a row's cases in each type and placement, and to a share of
/// its other small ones.
void add_inferences(const Target& target, std::vector<CaseSpec>& cases);

/// The same for a share of the small graphs among these cases.
void add_inferences_to_graphs(std::vector<CaseSpec>& cases);

/// Adds open and empty variants of some of a row's cases, as far as the target allows them.
void add_sized_cases(const Target& target, Level level, std::vector<CaseSpec>& cases);

}  // namespace opsweep
