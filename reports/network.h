#pragma once

// What `check` and `simulate` show of a whole model.

#include <span>

#include "networks/check.h"
#include "networks/simulation.h"

namespace opsweep {

/// A row for each node, and a column for each target. The checks are of one model.
std::string check_text(std::span<const ModelCheck> checks);

/// A row for each node, then the outputs and the totals.
std::string simulation_text(const NetworkRun& run);

/// One offline page with the timeline, a roofline and the nodes.
std::string simulation_page(const NetworkRun& run);

}  // namespace opsweep
