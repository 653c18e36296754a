#pragma once

#include "models/bpu/hw/datapath.h"

namespace opsweep::bpu {

/// The pooling unit's sorting network. Gives each lane's best keys, values or indices, in order.
Lanes rank(const RankCommand& command, const Lanes& input, const Lanes& best, const Lanes& earlier,
           const Config& config);

}  // namespace opsweep::bpu
