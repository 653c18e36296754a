#pragma once

#include "sim/activity.h"
#include "sim/driver/schedule.h"

namespace opsweep::sim {

/// Explains what the units recorded, from the schedule that they ran: whose each command was, what
/// each unit waited for, each node's share of the time, and how full SRAM was. `activity.nodes`
/// must name the nodes already.
void account_for(Activity& activity, const Listing& listing, const Schedule& schedule);

}  // namespace opsweep::sim
