#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// Whether a BatchNormalization takes its statistics from the batch. Before opset 14 its outputs
/// tell: runtimes never heeded `is_test`.
bool normalises_by_batch(const NodeView& node);

/// For each axis of a MeanVarianceNormalization's input, whether the statistics run over it.
std::vector<bool> standardised_axes(const NodeView& node);

}  // namespace opsweep
