#pragma once

#include "conformance/cases/draft.h"
#include "core/ops/window.h"

namespace opsweep {

/// `axes`, `batch`, `auto_pad`, and for each spatial axis its size, kernel, stride, dilation,
/// padding, and a skew that takes the padding off one end.
Knobs window_knobs();

struct DraftWindow {
  /// Without the outputs, which the operator works out.
  Window axes;
  /// auto_pad, pads, strides and dilations, where they are needed.
  Attributes attributes;

  /// `leading` followed by one member of each axis.
  Shape shape(Shape leading, int64_t WindowAxis::* member) const;
};

/// Enlarges the input where the kernel would not fit, or a stride would never be taken.
DraftWindow read_window(Draft& draft);

}  // namespace opsweep
