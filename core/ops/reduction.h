#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The axes that a Reduce operator, ArgMax or ArgMin removes, ascending. They are all the axes if
/// the node names none, unless it sets noop_with_empty_axes.
std::vector<size_t> reduced_axes(const NodeView& node);

/// How many elements TopK keeps along its axis.
int64_t top_k_count(const NodeView& node);

/// The axis of CumSum and CumProd.
size_t cumulative_axis(const NodeView& node);

}  // namespace opsweep
