#pragma once

#include <vector>

#include "core/ops/operator.h"

namespace opsweep {

/// How a kernel slides along one spatial axis.
struct WindowAxis {
  int64_t input = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  int64_t output = 1;

  /// The distance that the kernel covers, dilation included.
  int64_t span() const { return (kernel - 1) * dilation + 1; }
  /// The input position under a tap; outside [0, input) it is padding.
  int64_t source(int64_t position, int64_t tap) const {
    return position * stride - pad_begin + tap * dilation;
  }
};

using Window = std::vector<WindowAxis>;

/// The window of a convolution or pool, with auto_pad and ceil_mode resolved.
Window window_of(const NodeView& node);

/// The window of a ConvTranspose or MaxUnpool. Input position i spreads over the outputs
/// `source(i, tap)`. Output padding is in the outputs' number, and not in `pad_end`.
Window transposed_window_of(const NodeView& node);

/// One member of every axis, such as the kernel's shape.
Shape along(const Window& window, int64_t WindowAxis::* member);

/// `leading` followed by the window's output sizes.
Shape output_shape(Shape leading, const Window& window);

/// `others`, and auto_pad, kernel_shape, pads and strides.
std::vector<AttributeSpec> with_window_attributes(std::vector<AttributeSpec> others);

/// `others`, and the kernel, stride, dilation and padding by axis.
std::vector<Feature> with_window_features(std::vector<Feature> others,
                                          Window (*resolve)(const NodeView&) = window_of);

}  // namespace opsweep
