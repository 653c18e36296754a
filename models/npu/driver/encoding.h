#pragma once

#include "core/ops/node_view.h"
#include "models/npu/commands.h"

namespace opsweep::npu {

/// A tensor with a scale for each channel has its first channel's here.
Format format_for(const TensorType& type);

/// Whether the integer kernels apply to a node: its data and weights, and its first output, are 8-
/// or 16-bit codes, and only weights have a scale for each channel. `sums` allows an int32 output.
bool runs_on_codes(const NodeView& node, bool sums = false);

/// Whether any of a node's inputs or outputs is quantised.
bool touches_codes(const NodeView& node);

/// For R, which rounds twice if the numerics say so.
Scale encode_scale(double factor, const Numerics& numerics);
/// For R₁.
Scale encode_single_scale(double factor, int multiplier_bits);

}  // namespace opsweep::npu
