#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// One axis of a resize. The scale is a fraction, so that one given by sizes stays exact.
struct ResizeAxis {
  int64_t input = 1;
  int64_t output = 1;
  double scale_numerator = 1;
  double scale_denominator = 1;
  double roi_begin = 0;
  double roi_end = 1;

  double scale() const { return scale_numerator / scale_denominator; }
  bool unchanged() const { return scale() == 1 && roi_begin == 0 && roi_end == 1; }
};

/// A Resize's settings in the terms of its newest version.
struct Resizing {
  std::vector<ResizeAxis> axes;
  std::string mode;
  std::string coordinates;
  std::string nearest;
  double extrapolation = 0;
};

Resizing resizing_of(const NodeView& node);

}  // namespace opsweep
