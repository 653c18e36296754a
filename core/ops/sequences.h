#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The place in the first input, a sequence, that input `i` names. Without that input it is the
/// last one. An insertion may also name the place after the last tensor.
size_t sequence_position(const NodeView& node, size_t i, bool inserts = false);

/// The sizes along its axis of the parts that a SplitToSequence makes.
std::vector<int64_t> sequence_split_sizes(const NodeView& node);
/// Whether those parts lose that axis.
bool drops_split_axis(const NodeView& node);

/// The axis of its result along which a ConcatFromSequence joins.
size_t sequence_join_axis(const NodeView& node);

}  // namespace opsweep
