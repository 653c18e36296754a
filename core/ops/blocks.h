#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// DepthToSpace or SpaceToDepth as a transpose: the input, seen with this shape of rank 6, has its
/// axes put in this order.
struct BlockShuffle {
  Shape shape;
  std::vector<int64_t> order;
};

BlockShuffle block_shuffle_of(const NodeView& node);

}  // namespace opsweep
