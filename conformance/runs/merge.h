#pragma once

#include <filesystem>
#include <vector>

#include "conformance/runs/expectations.h"

namespace opsweep {

/// Joins all the shards of a run, given in any order, into the run that one machine would have
/// made. Throws InputError for shards that do not match, and names those that are missing.
/// Their device descriptions and labels must match too, unless `allow_mixed`. Returns whether the
/// whole run failed.
bool merge_shards(const std::vector<std::filesystem::path>& folders,
                  const std::filesystem::path& out, Expectations expected, bool allow_mixed);

}  // namespace opsweep
