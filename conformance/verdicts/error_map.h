#pragma once

#include <string>
#include <vector>

#include "core/shape.h"

namespace opsweep {

/// Where an output is wrong, coarse enough to keep with each result. A cell is a digit: 0 if none
/// of its elements is wrong, 9 if all are, and 1 to 8 for the shares between.
struct ErrorMap {
  /// The rows of the last two axes, over all the others.
  std::vector<std::string> plane;
  /// Each axis alone.
  std::vector<std::string> axes;
};

ErrorMap map_errors(const Shape& shape, const std::vector<bool>& wrong);

}  // namespace opsweep
