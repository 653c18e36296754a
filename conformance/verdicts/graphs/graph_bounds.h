#pragma once

#include "conformance/verdicts/envelope.h"

namespace opsweep {

/// An envelope for each output of a graph whose inputs hold data, for a device that may fuse and
/// regroup its nodes. What no node of it produces is exact. docs/graphs.md gives the rules.
std::vector<Envelope> bound_graph(const Graph& graph, DataSet data, std::optional<DType> precision);

/// The envelope of a result that has one right value.
Envelope exact_envelope(const Tensor& result);

}  // namespace opsweep
