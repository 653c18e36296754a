#pragma once

#include <cstdint>

namespace opsweep {

/// The bytes that this process may have: the machine's, or less if a limit or a container says so.
int64_t host_memory_bytes();

}  // namespace opsweep
