#pragma once

#include "conformance/verdicts/compare.h"

namespace opsweep {

/// The blind spot that makes a graph case weak, if any. Every output must notice every spoiling,
/// unless that leaves it as it is and either no input's values reach it, or it is small and another
/// output notices. It draws no other data, so it serves for a graph from any source.
std::optional<BlindSpot> find_graph_weakness(const Case& test, const ComparisonResult& compared);

}  // namespace opsweep
