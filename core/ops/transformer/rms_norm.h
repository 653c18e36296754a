#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The sizes and settings of an RMSNormalization. Its scale broadcasts to the whole input.
struct RmsNorm {
  int64_t rows = 1;
  /// The adjacent elements that share a mean square.
  int64_t length = 1;
  double epsilon = 0;
  /// The type in which a row is normalised, before it is scaled.
  DType stash_type = DType::float32;
};

RmsNorm rms_norm_of(const NodeView& node);

}  // namespace opsweep
