#pragma once

#include <optional>

#include "conformance/cases/case.h"

namespace opsweep {

/// One of Android's published examples.
struct Example {
  Case test;
  /// In the order of the graph's outputs. Unset where Android leaves the values open.
  std::vector<std::optional<Tensor>> expected;
};

/// Reads a line of JSON, whose operands are in NNAPI's positional order.
Example parse_example(const std::string& line);

}  // namespace opsweep
