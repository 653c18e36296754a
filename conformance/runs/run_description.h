#pragma once

// What a run is, as run.json and summary.json record it.

#include "conformance/runs/sweep_options.h"
#include "core/json.h"

namespace opsweep {

/// `plan_digest` is of the ids of all `cases` of the plan, in every shard.
Json describe_run(const Target& target, const SweepOptions& options, size_t cases,
                  uint64_t plan_digest);

/// How two runs differ in anything that decides their results, but for the shard's number:
/// "its seed is 1, not 0". Empty if they do not.
std::string difference_between(const Json& run, const Json& other);

/// The target and the options that a run had. A user's target files are part of the description.
Target target_of_run(const Json& description);
SweepOptions options_of_run(const Json& description);

}  // namespace opsweep
