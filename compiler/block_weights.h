#pragma once

#include "compiler/formats.h"
#include "conformance/targets/target.h"

namespace opsweep {

/// Whether the accelerator runs a node in the formats that it has now.
using Accepts = std::function<bool(const NodeView&)>;

/// Quantises the constant float weights of each matrix product in the first of the formats in which
/// it is accepted. Gives what became of each, by the node's name. A graph that already has weights
/// in blocks stays as it is, since whoever quantised it chose to leave the others.
std::map<std::string, std::string> quantise_weights_in_blocks(Graph& graph,
                                                              const BlockFormats& formats,
                                                              const Accepts& accepts);

}  // namespace opsweep
