#pragma once

// Conv over three spatial axes.

#include "models/bpu/driver/lowering.h"

namespace opsweep::bpu {

void admit_conv3d(const Admission& admission);
void lower_conv3d(const NodeView& node, Job& job);

}  // namespace opsweep::bpu
