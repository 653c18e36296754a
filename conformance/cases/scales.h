#pragma once

#include "conformance/cases/data_set.h"

namespace opsweep {

/// The quantisation of a source, so that its codes cover its domain. A bias needs its node's other
/// operands to have theirs already.
Quantisation choose_scales(DataSet data, const Source& source, const Draft& draft,
                           const Graph& graph, Random& random);

/// Gives each quantised result a scale from the float reference's values, so that it fills its
/// range: without saturating, except on the extremes.
void calibrate_results(DataSet data, const Arithmetic& arithmetic, const Encodings& encodings,
                       Graph& graph, std::span<const Tensor> inputs);

}  // namespace opsweep
