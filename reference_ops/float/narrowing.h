#pragma once

#include "core/ops/node_view.h"

namespace opsweep {

/// How a Cast or a QuantizeLinear rounds to a low-bit float, by its attributes and its opset.
class Narrowing {
 public:
  Narrowing(const NodeView& node, DType to);

  /// A value of that type.
  double operator()(double value) const;
  /// Whether the standard leaves the result open.
  bool is_open(double value) const;

 private:
  double to_power_of_two(double value) const;

  DType to_;
  bool saturates_;
  bool saturates_infinities_;
  std::string round_mode_;
};

}  // namespace opsweep
