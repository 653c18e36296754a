#pragma once

#include <string>

namespace opsweep {

/// The interpreter that runs Python devices, unless OPSWEEP_PYTHON names another.
void set_default_python(std::string interpreter);

}  // namespace opsweep
