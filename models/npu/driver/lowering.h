#pragma once

#include "core/ops/operator.h"
#include "models/npu/driver/passes.h"

namespace opsweep::npu {

/// How the driver handles one operator.
struct Lowering {
  std::function<void(const NodeView&, Job&)> lower;
  /// What a node lacks for the driver to take it, or null if nothing.
  std::function<const char*(const NodeView&)> needs;
  /// The units read the node's parameters from memory, so they need not be constants.
  bool streams_parameters = false;
  /// Its weights may be quantised in blocks, and `needs` judges them.
  bool takes_block_weights = false;
};

Registry<Lowering>& lowerings();

}  // namespace opsweep::npu
