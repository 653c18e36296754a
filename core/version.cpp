#include "core/version.h"

namespace opsweep {

std::string_view version() { return OPSWEEP_VERSION; }

}  // namespace opsweep
