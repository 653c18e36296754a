#pragma once

#include "core/ops/feature.h"

namespace opsweep {

/// Features of any node that speak of its reader, its later outputs, or its inputs together.
std::vector<Feature> context_features();

}  // namespace opsweep
