#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// An Einsum as a nest of loops: the output's axes, then those that are summed over.
struct Contraction {
  Shape kept;
  Shape summed;
  /// For each input, its stride in each of the loops.
  std::vector<std::vector<int64_t>> strides;
};

Contraction contraction_of(const NodeView& node);

}  // namespace opsweep
