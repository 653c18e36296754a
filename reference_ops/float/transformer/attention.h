#pragma once

#include "core/ops/transformer/attention.h"
#include "reference_ops/float/kernel.h"

// What an Attention only moves, which is the same in every arithmetic.

namespace opsweep {

/// The past vectors of each head and then its new ones, at rank 4.
Tensor all_keys(const NodeView& node, const Attention& sizes);
Tensor all_values(const NodeView& node, const Attention& sizes);

/// Gives those to the outputs present_key and present_value, where the node has them.
void copy_presents(const NodeView& node, Outputs out);

}  // namespace opsweep
