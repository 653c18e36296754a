#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// From this format on, `input.c`, `.d`, `.h` and `.w` follow the operator's layout.
constexpr int format_with_layouts = 2;

/// The feature as that format means it. Nothing if every format means the same by it.
std::optional<Feature> following_layout(const Operator& op, Feature feature);

}  // namespace opsweep
