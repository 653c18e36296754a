#pragma once

#include "core/ops/resize.h"

namespace opsweep::sim {

/// The two inputs that one output of a nearest or linear resize blends.
struct ResizeSource {
  /// −1 if the output lies outside the input.
  int64_t first = 0;
  int64_t second = 0;
  double second_weight = 0;
};

std::vector<ResizeSource> sources_along(const Resizing& resizing, const ResizeAxis& axis);

}  // namespace opsweep::sim
