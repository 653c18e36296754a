#pragma once

#include "conformance/targets/own/signature.h"
#include "conformance/targets/toml_node.h"
#include "core/ops/own_operator.h"

namespace opsweep {

/// Reads a row's `inputs`, `dimensions` and `attributes`.
Signature read_signature(const TomlNode& entry, const OwnFunction& function);

}  // namespace opsweep
