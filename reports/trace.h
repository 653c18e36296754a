#pragma once

#include <span>
#include <string>

#include "sim/activity.h"

namespace opsweep {

/// Jobs, one after another, in the Trace Event format that Perfetto opens: a track of nodes, and a
/// track for each unit with a slice for each command.
std::string perfetto_trace(std::span<const sim::Activity> jobs, const sim::Ratings& ratings,
                           const std::string& device);

}  // namespace opsweep
