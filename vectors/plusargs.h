#pragma once

#include "core/graph.h"
#include "core/json.h"

namespace opsweep {

/// The numbers of a case.json that a SystemVerilog bench needs, as lines for $value$plusargs:
/// "+input_0.words=120", "+node_0.strides.1=2".
std::string write_plusargs(const Json& manifest, const Graph& graph);

}  // namespace opsweep
