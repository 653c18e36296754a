#pragma once

#include "conformance/targets/toml_node.h"
#include "reference_ops/fixed/arithmetic.h"

namespace opsweep {

/// An `[arithmetic]` table: its profile's defaults, with the stages that it sets.
Arithmetic read_arithmetic(const TomlNode& table);

}  // namespace opsweep
