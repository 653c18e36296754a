#pragma once

#include "core/ops/operator.h"

// The standard's own quantised operators, whose scales and zero points are inputs.

namespace opsweep {

/// Where an integer or QLinear product keeps its inputs. A missing one is past the last.
struct CodeInputs {
  size_t codes;
  size_t scale;
  size_t zero_point;
};

CodeInputs left_inputs(const NodeView& node);
CodeInputs right_inputs(const NodeView& node);

bool is_convolution_of_codes(const NodeView& node);

/// The Conv or MatMul that an integer or QLinear product amounts to, in float64, as a graph of one
/// node with the inputs "left" and "right", which hold no data yet.
Graph plain_product(const NodeView& node);

/// The shape in which a scale or a zero point of one side broadcasts to that side's codes.
Shape spread_shape(const NodeView& node, bool right, size_t input);

}  // namespace opsweep
