#pragma once

#include "conformance/cases/draft.h"
#include "core/ops/transformer/heads.h"

namespace opsweep {

/// `batch`, `kv_heads`, `group`, `sequence`, `head_size`, and `value_size` if `own_value_size`.
Knobs grouped_head_knobs();

/// With as many keys as queries.
GroupedHeads read_grouped_heads(Draft& draft, bool packed);

/// q_num_heads and kv_num_heads.
Attributes head_counts(const GroupedHeads& heads);

/// Sets a float attribute from the knob of its name, unless that is "default".
void read_factor(Draft& draft, const std::string& name, Attributes& attributes);

}  // namespace opsweep
