#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// Whether leaving the attribute out would mean the same.
bool is_default(const Operator& op, int opset, std::string_view name, const Attribute& value);

}  // namespace opsweep
