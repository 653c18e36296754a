#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The positions start, start + step and so on that a Slice keeps along one axis.
struct SliceAxis {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 0;
};

/// One for each axis of the input.
std::vector<SliceAxis> slicing_of(const NodeView& node);

/// What a Pad adds at the ends of one axis. A negative amount removes elements.
struct PadAxis {
  int64_t begin = 0;
  int64_t end = 0;
};

/// One for each axis of the input.
std::vector<PadAxis> padding_of(const NodeView& node);

/// The one-element, unquantised tensor that a Pad in constant mode fills with.
Tensor pad_value(const NodeView& node);

}  // namespace opsweep
