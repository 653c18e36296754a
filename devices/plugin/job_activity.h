#pragma once

#include <span>

#include "devices/plugin/opsweep/plugin.h"
#include "sim/activity.h"

namespace opsweep {

/// What a plugin's finished job cost. Throws for an event that cannot be. Without events, the first
/// node is charged for them all.
sim::Activity activity_of(const opsweep_job& job, std::vector<opsweep_event> events,
                          std::span<const std::string> units);

}  // namespace opsweep
