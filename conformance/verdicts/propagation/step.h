#pragma once

#include <map>
#include <optional>

#include "conformance/verdicts/propagation/span.h"
#include "reference_ops/float/kernel.h"

namespace opsweep {

/// The inexact values of a graph, by name.
using Ranges = std::map<std::string, Range, std::less<>>;

/// Other data for some of a node's inputs, by name.
using Sample = std::map<std::string, Tensor>;

/// One output of a node of an evaluated graph, and what is known of the node's inputs.
struct Step {
  NodeView node;
  size_t output;
  const Ranges& ranges;
  /// What the node itself may add to a result.
  const OutputTolerance& own_error;
  /// The device may skip the rounding of this result.
  bool fused;

  const std::string& op() const { return node.node().op; }
  const Tensor& expected() const;
  /// Null if the input is exact or absent.
  const Range* range(size_t input) const;
  /// The inputs whose values matter and are inexact.
  std::vector<size_t> inexact_inputs() const;

  /// The node isolated, with the sample's data.
  Graph with(const Sample& sample) const;
  /// What a device may give for these inputs.
  Span span_at(const Sample& sample) const;
  /// Adds the node's own error to the span of its exact result.
  Span with_own_error(Span span) const;
  /// Whether span_at gives results that are yet to be rounded to the output's type.
  bool skips_rounding() const;
};

/// The span of a step's result as its inputs take any values in their ranges, each element on its
/// own.
Span span_of(const Step& step);

// The rules that span_of tries in turn. Each gives nothing for a step that is not of its kind.

/// Functions of one element of each input, which are run at the corners and turning points.
std::optional<Span> span_of_elementwise(const Step& step);
/// Operators that never fall as an element, or its magnitude, rises.
std::optional<Span> span_of_monotonic(const Step& step);
/// Sums of products.
std::optional<Span> span_of_product(const Step& step);
std::optional<Span> span_of_softmax(const Step& step);
/// The places of the largest or smallest elements.
std::optional<Span> span_of_ranking(const Step& step);
/// Norms, Attention and composites, by the steps of their definitions.
std::optional<Span> span_of_definition(const Step& step);

}  // namespace opsweep
