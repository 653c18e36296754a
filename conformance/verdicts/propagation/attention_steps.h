#pragma once

#include "core/ops/composite.h"

namespace opsweep {

/// An Attention's four results, from plain nodes. `parts` holds all its inputs as binary64.
std::vector<std::string> attention_steps(const NodeView& node, Parts& parts);

}  // namespace opsweep
