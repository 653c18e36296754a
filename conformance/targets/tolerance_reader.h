#pragma once

#include "conformance/targets/target.h"
#include "conformance/targets/toml_node.h"

namespace opsweep {

/// Reads [tolerance] for a target that has its rows. Throws InputError with the file and line.
ToleranceTables read_tolerance(const TomlNode& table, const Target& target);

}  // namespace opsweep
