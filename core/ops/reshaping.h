#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// Transpose's permutation, which by default reverses the axes.
std::vector<int64_t> permutation_of(const NodeView& node);

}  // namespace opsweep
