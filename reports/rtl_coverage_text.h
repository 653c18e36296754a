#pragma once

#include "core/json.h"
#include "devices/rtl_coverage.h"

namespace opsweep {

/// A row for each file and one for them all, and then what no case reached.
std::string rtl_coverage_text(const std::map<std::string, FileCoverage>& files);
Json describe_rtl_coverage(const std::map<std::string, FileCoverage>& files);

}  // namespace opsweep
