#pragma once

#include <string_view>

namespace opsweep {

std::string_view version();

}  // namespace opsweep
