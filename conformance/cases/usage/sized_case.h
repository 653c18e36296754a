#pragma once

#include "conformance/cases/case.h"
#include "conformance/cases/case_space.h"

namespace opsweep {

/// A spec of fixed sizes under this usage, with the id that it then has. Nothing if its model
/// cannot take that sizing. Throws InputError for the name of a knob that the row lacks.
std::optional<CaseSpec> with_usage(CaseSpace& space, CaseSpec spec, Usage usage);

/// Opens or empties the sizes of a case that was built at those of its knobs.
void apply_sizing(const Target& target, const CaseSpec& spec, Case& built);

}  // namespace opsweep
