#pragma once

#include <span>
#include <string>

#include "sim/activity.h"

namespace opsweep {

/// Jobs, one after another, as a Value Change Dump: the interrupt, and for each unit whether it is
/// busy, its command's number and the DRAM bytes that it has moved.
std::string value_change_dump(std::span<const sim::Activity> jobs, const sim::Ratings& ratings);

}  // namespace opsweep
