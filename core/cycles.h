#pragma once

#include <cstdint>

namespace opsweep {

/// Ticks of an accelerator's clock.
using Cycles = int64_t;

}  // namespace opsweep
