#pragma once

#include "conformance/targets/target.h"
#include "conformance/targets/toml_node.h"

namespace opsweep {

/// Reads the `encodings` of a target, or of a row for the operator `op`. Empty if it has none.
std::vector<FixedEncoding> read_encodings(const TomlNode& owner, const Target& target,
                                          const Operator* op = nullptr);

}  // namespace opsweep
