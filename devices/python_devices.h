#pragma once

#include <string>

namespace opsweep {

/// The interpreter that runs Python devices, unless OPSWEEP_PYTHON names another.
void set_default_python(std::string interpreter);
std::string python_interpreter();

}  // namespace opsweep
