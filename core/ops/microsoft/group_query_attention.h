#pragma once

#include "core/ops/operator.h"

namespace opsweep::microsoft {

/// For each sample of a GroupQueryAttention whose inputs hold data, the tokens in its cache after
/// the step. The rows of an output beyond them are padding, and may hold anything.
std::vector<int64_t> cached_tokens(const NodeView& node);

}  // namespace opsweep::microsoft
