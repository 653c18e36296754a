#pragma once

#include "conformance/targets/patterns/graph_pattern.h"

namespace opsweep {

/// The target's own patterns, then the built-in ones that it neither replaces nor removes. Throws
/// InputError if it removes one that there is not.
std::vector<const GraphPattern*> patterns_of(const Target& target);

/// Throws InputError, with a suggestion, if the target has none of that name.
const GraphPattern& find_pattern(const Target& target, const std::string& name);

bool is_own_pattern(const Target& target, const std::string& name);

}  // namespace opsweep
