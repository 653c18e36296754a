#pragma once

#include "conformance/cases/draft.h"

namespace opsweep {

/// The knobs of a user's own operator, which its row gives in place of a builder.
Knobs signature_knobs(const Row& row);

}  // namespace opsweep
