#pragma once

// A model that was quantised with zero points, on a chip that has none. Its tensors become real
// again, and the ranges that their codes spanned stand in for a calibration.

#include "compiler/calibration.h"

namespace opsweep {

using StatedRanges = std::map<std::string, Interval>;

/// Whether a tensor has a zero point, and every node means the same on real values.
bool needs_symmetric_codes(const Graph& graph);

/// Makes every tensor real, except weights in blocks. Gives the ranges of all but the constants.
StatedRanges release_codes(Graph& graph);

/// Exporters leave out a Relu or a Clip that the range of the codes implies. This puts a Clip after
/// each node that may have had one. The Clips have the names of those nodes, and are given to
/// `adopt`.
void restore_clamps(Graph& graph, StatedRanges& ranges, const std::function<void(Node&)>& adopt);

}  // namespace opsweep
