#pragma once

// The units' timing rules. The units keep to them, and the driver plans by them.

#include "models/bpu/commands.h"
#include "models/bpu/config.h"
#include "sim/descriptor.h"
#include "sim/work.h"

namespace opsweep::bpu {

/// Of a command for any compute unit.
sim::Work work_of(const sim::Descriptor& descriptor, const Config& config);

}  // namespace opsweep::bpu
