#pragma once

#include "core/ops/transformer/heads.h"
#include "models/npu/driver/job.h"

namespace opsweep::npu {

/// A tensor of heads as [batch, heads, positions, size], however the node holds it.
inline Data as_heads(const Data& data, const Heads& heads) {
  return heads.packed ? data.seen_as(data.view.split(2, heads.count).permuted({0, 2, 1, 3})) : data;
}

}  // namespace opsweep::npu
