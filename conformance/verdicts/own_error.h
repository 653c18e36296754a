#pragma once

// What one node may add to its result, for those who follow errors through several.

#include "conformance/verdicts/envelope.h"
#include "conformance/verdicts/propagation/span.h"
#include "core/ops/node_view.h"

namespace opsweep {

/// What a device is held to.
struct Standard {
  std::optional<DType> accumulator;
  std::optional<DType> precision;
  /// The bounds are the likely errors, where a kernel has those.
  bool likely = false;
};

std::vector<double> own_error_of(const NodeView& node, size_t output, const Tensor& result,
                                 const Standard& standard);

/// Whether the output's codes are the inputs' own, so that nothing is rounded.
bool keeps_codes(const NodeView& node, const TensorType& output);

/// The codes so many steps from the nearest, as real numbers.
Tensor stepped(const Tensor& values, const TensorType& type, int steps);

/// A function whose result overflows its type may have a finite one in a wider type.
void allow_for_overflow(DType type, Span& span);

/// Whether a node, or a part of one, runs bodies or works on sequences.
bool has_structure(const Graph& graph);

/// A NaN counts as zero.
void set_bounds(Envelope& envelope, std::vector<double> bounds);

}  // namespace opsweep
