#pragma once

#include <vector>

#include "core/shape.h"

namespace opsweep {

/// A row-major tensor cut into lanes that run along some of its axes.
struct Lanes {
  /// The offset of each lane, in row-major order of the other axes.
  std::vector<int64_t> starts;
  /// The offsets of a lane's elements from its start, in row-major order.
  std::vector<int64_t> steps;
};

Lanes lanes_along(const Shape& shape, const std::vector<size_t>& axes);

}  // namespace opsweep
