#pragma once

#include "models/bpu/driver/lowering.h"

namespace opsweep::bpu {

/// Whether every output of the node has the codes of its first input.
bool keeps_codes(const NodeView& node);

/// Within a network, a node that only renumbers its input's elements needs no command: the DMA of
/// its readers does the work. Returns whether the node is such, and has been lowered.
bool lower_as_view(const NodeView& node, Job& job);

}  // namespace opsweep::bpu
