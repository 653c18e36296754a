#pragma once

#include <filesystem>
#include <vector>

namespace opsweep {

/// Joins all the shards of a run, given in any order, into the run that one machine would have
/// made. Throws InputError for shards that do not match, and names those that are missing.
void merge_shards(const std::vector<std::filesystem::path>& folders,
                  const std::filesystem::path& out);

}  // namespace opsweep
