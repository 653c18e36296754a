#pragma once

#include "conformance/cases/everyday/fit.h"
#include "core/ops/window.h"

namespace opsweep {

/// The window of a convolution, a transposed one or a pool, with its pads worked out.
Window window_of_layer(const NodeView& layer);

/// The sizes of a convolution or a transposed one.
struct Groups {
  int64_t count;
  /// In one group.
  int64_t channels;
  int64_t filters;
};

Groups groups_of(const NodeView& layer);

/// `batch`, `channels`, `height` and `width`. A one-dimensional signal is an image of one row.
void fit_image(const Shape& image, Fit& fit);

/// The knobs of window_knobs, with explicit pads if the builder has no `auto_pad` for the layer's.
void fit_window(const NodeView& layer, Fit& fit);

/// The window, the groups and the bias.
void fit_convolution(const NodeView& layer, Fit& fit);

}  // namespace opsweep
