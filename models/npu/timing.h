#pragma once

// The units' timing rules. The units keep to them, and the driver plans by them.

#include "models/npu/config.h"
#include "sim/descriptor.h"
#include "sim/work.h"

namespace opsweep::npu {

/// Of a command for any compute unit. The scalar core's traffic on the bus is not included.
sim::Work work_of(const sim::Descriptor& descriptor, const Config& config);

}  // namespace opsweep::npu
