#pragma once

#include "core/ops/microsoft/contrib.h"

namespace opsweep::microsoft {

/// One side of a product of codes, by name. The zero point may be empty.
struct CodedFactor {
  std::string codes;
  std::string scale;
  std::string zero_point;
};

/// Sums the products as integers, with an optional int32 bias, and then scales them. The result
/// has at least the precision of float32.
std::string add_coded_product(Parts& parts, const CodedFactor& left, const CodedFactor& right,
                              const std::string& bias = "");

/// Requires the scale or zero point at input `i` to hold one value, or one for each column.
void require_one_or_columns(const NodeView& node, size_t i, int64_t columns);

}  // namespace opsweep::microsoft
