#pragma once

#include "conformance/targets/target.h"
#include "conformance/targets/toml_node.h"

namespace opsweep {

constexpr int newest_target_format = 2;

/// The format of each file of a target, by TomlNode::file.
using FileFormats = std::map<std::string, int>;

/// Reads one [op.NAME] entry of a target file, whose other settings are already in `target`.
/// It adds any function's file to the target's `files`, and to its `warnings`.
Row read_row(const TomlNode& entry, const TomlNode& file, const FileFormats& formats,
             Target& target);

/// Every feature that a row's rules may name.
std::vector<Feature> features_of(const Row& row, const Target& target);

std::vector<int> read_opsets(const TomlNode& node);
DType read_dtype(const TomlNode& node);

}  // namespace opsweep
