#pragma once

#include "conformance/targets/patterns/graph_pattern.h"
#include "conformance/targets/toml_node.h"

namespace opsweep {

/// The knobs that every pattern has, besides its own.
constexpr std::string_view opset_knob = "opset";
constexpr std::string_view near_miss_knob = "near_miss";

/// Reads a file's [pattern.NAME] and [shared_knobs] tables. `files` holds the text of those that
/// they name, by path, and one that is there already is not read from disk.
PatternSet read_patterns(const TomlNode& file, std::map<std::string, std::string>& files);

/// Reads the patterns of a target whose rows are known. Throws InputError unless each gives a valid
/// graph as it stands, and with each choice of each knob.
void read_own_patterns(const TomlNode& file, Target& target);

}  // namespace opsweep
