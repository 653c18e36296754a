#pragma once

#include "conformance/runs/causes/group.h"

namespace opsweep::causes {

/// The operators, the simplest condition that tells the failures from their passes, and what goes
/// wrong: "Sub, rank 5: off by 100%", or "float64 is refused".
std::string title_of(const Evidence& evidence, const Group& group);

}  // namespace opsweep::causes
