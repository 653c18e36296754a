#pragma once

#include <string>

#include "core/json.h"

namespace opsweep {

/// One offline page, which the script `page/KIND.js` draws from `data`.
std::string chart_page(const std::string& kind, const Json& data);

}  // namespace opsweep
