#pragma once

#include "conformance/cases/case.h"

namespace opsweep {

/// Each inference of a built case, as a case of its own with the same id, constants and scales.
/// The first is the built case.
std::vector<Case> inferences_of(const Target& target, const CaseSpec& spec, uint64_t seed,
                                const Case& first);

}  // namespace opsweep
