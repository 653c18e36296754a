#pragma once

#include "conformance/debugging/shrink.h"

namespace opsweep {

/// What `shrink` does for a graph case. It removes nodes, then outputs, and then lowers sizes.
Shrunk shrink_graph(const Target& target, const SweepOptions& options, const CaseSpec& spec,
                    const Result& result);

/// A line for each node: "conv1: Conv(x int8 1x3x4x4, w int8 2x3x1x1) -> y int8 1x2x4x4 (output)".
std::vector<std::string> list_nodes(const Graph& graph);

}  // namespace opsweep
