#include "conformance/targets/tolerance.h"

#include <fmt/format.h>

namespace opsweep {

std::string ToleranceTable::amounts() const {
  std::vector<std::string> ways;
  if (steps) {
    ways.push_back(fmt::format("{} step{}", *steps, steps == 1 ? "" : "s"));
  }
  if (ulps) {
    ways.push_back(fmt::format("{} ULP{}", *ulps, ulps == 1 ? "" : "s"));
  }
  if (absolute && relative) {
    ways.push_back(fmt::format("absolute {} + relative {}", *absolute, *relative));
  } else if (absolute) {
    ways.push_back(fmt::format("absolute {}", *absolute));
  } else if (relative) {
    ways.push_back(fmt::format("relative {}", *relative));
  }
  return fmt::format("{}", fmt::join(ways, " or "));
}

std::string spell(const ToleranceTables& tolerance) {
  std::vector<std::string> parts;
  for (const ToleranceTable& table : tolerance) {
    const char* gap = table.op.empty() || table.type.empty() ? "" : " ";
    const std::string scope = table.op + gap + table.type;
    parts.push_back(scope.empty() ? table.amounts() : scope + ": " + table.amounts());
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace opsweep
