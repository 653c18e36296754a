#pragma once

#include "conformance/targets/target.h"
#include "conformance/targets/toml_node.h"

namespace opsweep {

/// Whether an [op.NAME] entry defines its operator by an ONNX function.
bool is_own_row(const TomlNode& entry);

/// The keys that only such an entry has.
std::vector<std::string> own_row_keys();

/// Declares the entry's operator, and sets the row's `op` and `signature`. A function's file is
/// read from `target.files` if it is there, and added to them if not.
void read_own_operator(const TomlNode& entry, Target& target, Row& row);

/// Keeps those of the row's types that the entry lists, or else the floats and codes that its
/// function takes. Throws InputError unless the initial case is valid in them.
void choose_own_types(const TomlNode& entry, Row& row);

/// Adds a feature for each dimension that the row's shapes name.
void add_dimension_features(const Row& row, std::vector<Feature>& features);

}  // namespace opsweep
