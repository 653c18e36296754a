#pragma once

// A node that opsweep cannot read or type stays in its graph, as an operator that takes anything
// and that nothing computes. `public_name` still gives the name that the file has for it.

#include "core/ops/operator.h"

namespace opsweep {

/// It loses its attributes, and reads as inputs what its bodies captured.
void mark_unknown(Node& node, std::string reason);

bool is_unknown(std::string_view op);
const std::string& why_unknown(const Node& node);

/// The declaration that all such nodes share.
const Operator& unknown_operator();

}  // namespace opsweep
