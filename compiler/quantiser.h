#pragma once

#include "compiler/calibration.h"
#include "compiler/formats.h"
#include "reference_ops/fixed/arithmetic.h"

namespace opsweep {

/// The range that calibration gives the codes of a float32 tensor.
using RangeOf = std::function<Interval(const std::string& name, DType codes)>;

/// Chooses the scales of the unsettled tensors, and converts the constants among them. A constant
/// that has no data gets zeros.
///
/// A node that moves or selects one input's values keeps its codes. A node that only a Relu or Clip
/// reads takes the clamp's range. Which tensors share a scale never depends on the ranges.
Graph quantise_graph(FormattedGraph formatted, const RangeOf& range_of,
                     const Arithmetic& arithmetic);

}  // namespace opsweep
