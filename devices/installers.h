#pragma once

#include <functional>

#include "core/registry.h"

namespace opsweep {

/// What `opsweep setup` does for each kind of device that needs something installed.
Registry<std::function<void()>>& installers();

}  // namespace opsweep
