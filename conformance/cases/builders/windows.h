#pragma once

#include "conformance/cases/draft.h"
#include "core/ops/window.h"

namespace opsweep {

/// `axes`, `batch`, `auto_pad`, and for each spatial axis its size, kernel, stride, dilation,
/// padding, and a skew that takes the padding off one end.
Knobs window_knobs();

/// The same with strides of 2, `output_padding` for each axis, and `by_output_shape`.
Knobs transposed_window_knobs();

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

/// Enlarges the input where the pads would leave no output.
DraftWindow read_transposed_window(Draft& draft);

}  // namespace opsweep
