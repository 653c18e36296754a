#pragma once

#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "conformance/cases/case.h"

namespace opsweep {

/// The float reference's value for one output, and how far from it a correct result may lie.
struct Envelope {
  /// The output's type in the case, which may be quantised.
  TensorType type;
  /// Unquantised.
  Tensor expected;
  /// In real numbers, before the output's own quantisation. Empty if nothing may differ.
  std::vector<double> bounds;
  /// Steps that a quantised result may be off by on top of that.
  int steps = 0;
  /// Whether a zero must keep its sign.
  bool copies_bits = false;
  /// Whether it is a float sum of several terms, whose bound may be wider than its value.
  bool holds_sums = false;
  /// Set for a result with many right values: judges the dequantised output in place of the bounds.
  std::function<std::optional<std::string>(const Tensor& actual)> objection;
  /// The errors that a correct float result stays within on average, if they are known. They are
  /// worked out when first asked for.
  std::shared_future<std::vector<double>> likely_errors;
  /// A value that is in doubt decides its shape, so any tensor may be right.
  bool any_shape = false;
};

/// One for each output. A node's error reaches the output as an interval for each element; see
/// propagation/. With an accumulator, sums follow the stated order, and they and basic arithmetic
/// get no bound. A graph case is bounded as by graphs/graph_bounds.h, which takes no accumulator.
std::vector<Envelope> envelopes_of(const Case& test, std::optional<DType> accumulator = {});

}  // namespace opsweep
