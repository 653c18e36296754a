#pragma once

#include "core/ops/resize.h"

namespace opsweep::sim {

/// Where each output lies among the inputs. Nothing for one that is cropped from outside them.
std::vector<std::optional<double>> source_coordinates(const Resizing& resizing,
                                                      const ResizeAxis& axis);

/// The two inputs that one output of a nearest or linear resize blends.
struct ResizeSource {
  /// −1 if the output lies outside the input.
  int64_t first = 0;
  int64_t second = 0;
  double second_weight = 0;
};

std::vector<ResizeSource> sources_along(const Resizing& resizing, const ResizeAxis& axis);

}  // namespace opsweep::sim
