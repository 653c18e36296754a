#pragma once

#include "core/ops/own_operator.h"

namespace opsweep {

/// Declares the operator that a function defines, and returns its key. `has_own_type` says which
/// inputs do not share the type of the data. Throws InputError for a body that cannot be inlined.
std::string declare_function(OwnFunction function, const std::vector<bool>& has_own_type);

}  // namespace opsweep
