#pragma once

#include "sim/driver/schedule.h"
#include "sim/platform.h"

namespace opsweep::sim {

/// The cycles that a schedule should take. It only ranks schedules: reported cycles are simulated.
double estimate_cycles(const Listing& listing, const Schedule& schedule,
                       const MemorySystem& memory);

}  // namespace opsweep::sim
