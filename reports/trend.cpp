#include "reports/trend.h"

#include <algorithm>

#include <fmt/format.h>

#include "conformance/run/stored_run.h"

namespace opsweep {

std::string Night::name() const {
  return fmt::format("{} ({})", started.substr(0, started.find('T')), folder.string());
}

Trend trend_of(const std::vector<std::filesystem::path>& folders) {
  Trend trend;
  for (const std::filesystem::path& folder : folders) {
    const Json summary = StoredRun(folder).summary;
    trend.nights.push_back({folder, summary["started"], summary["labels"], summary["counts"]});
  }
  std::ranges::stable_sort(trend.nights, {}, &Night::started);
  for (size_t index = 0; index < trend.nights.size(); ++index) {
    Night& night = trend.nights[index];
    StoredRun(night.folder).for_each_result([&](const Json& result) {
      if (result["verdict"] == "fail") {
        night.new_failures += trend.failing_since.emplace(result["id"], index).second ? 1 : 0;
      } else if (result["verdict"] != "skipped" || result["reason"] == "placement_only") {
        night.fixes += static_cast<int64_t>(trend.failing_since.erase(text_of(result["id"])));
      }
    });
  }
  return trend;
}

}  // namespace opsweep
