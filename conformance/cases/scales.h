#pragma once

#include "conformance/cases/data_set.h"

namespace opsweep {

/// The quantisation of a source, so that its codes cover its domain. A bias needs its node's other
/// operands to have theirs already.
Quantisation choose_scales(DataSet data, const Source& source, const Target& target,
                           const Encodings& encodings, const Graph& graph, Random& random);

/// The same for a source whose real values are given, so that its codes hold those.
Quantisation scales_holding(const Tensor& values, const Source& source, const Target& target,
                            const Encodings& encodings, const Graph& graph);

/// Gives each quantised result a scale from the float reference's values, so that it fills its
/// range: without saturating, except on the extremes.
void calibrate_results(DataSet data, const Arithmetic& arithmetic, const Encodings& encodings,
                       Graph& graph, std::span<const Tensor> inputs);

/// The same for one node, whose inputs have their scales. `real` gives a result's real values.
void calibrate_node(DataSet data, const Arithmetic& arithmetic, const Encodings& encodings,
                    Graph& graph, const Node& node,
                    const std::function<Tensor(const std::string&)>& real);

}  // namespace opsweep
