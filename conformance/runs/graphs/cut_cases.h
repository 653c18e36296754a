#pragma once

// Finding the cases that are cuts: those of a user's model, and shrunk graphs.

#include "conformance/cases/plan.h"
#include "conformance/verdicts/result.h"

namespace opsweep {

/// The cases of `selection.model` that the selection's operators and filter leave.
Plan plan_model(const Target& target, const Selection& selection);

/// The case of `selection.model` that a result speaks of.
CaseSpec case_of_model_result(const Target& target, const Selection& selection,
                              const CaseLabel& result);

/// The id of the case that a shrunk graph came from. Any other id stays as it is.
std::string id_before_shrinking(const std::string& id);

/// The shrunk graph with this id, given the case that it came from. Throws InputError if the id
/// describes no part of that case.
CaseSpec shrunk_case_of(const Target& target, const CaseSpec& original, const std::string& id,
                        uint64_t seed);

}  // namespace opsweep
