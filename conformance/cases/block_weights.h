#pragma once

// The constant weights of a product's case, held in one of the target's formats of blocks.

#include "conformance/cases/data_set.h"

namespace opsweep {

/// None if the target has no such formats.
Knobs block_weight_knobs(const BlockFormats& formats);

/// If those knobs choose a format, makes the right operand constant and, with `several_blocks`, the
/// sums long enough that mixing blocks up shows. A builder calls it before it reads its own knobs.
void make_room_for_blocks(Draft& draft);

/// Gives the second input of a matrix product the format that those knobs choose, if they choose
/// one. Returns whether they do.
bool hold_in_blocks(Draft& draft, const NodeView& product, TensorType& weights);

/// Chooses the scales and zero points of such weights, and their codes.
Tensor draw_block_weights(DataSet data, const Domain& domain, TensorType& weights, Random& random);

}  // namespace opsweep
