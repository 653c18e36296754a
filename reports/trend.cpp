#include "reports/trend.h"

#include <algorithm>

#include <fmt/format.h>

#include "conformance/runs/baseline.h"
#include "conformance/runs/stored_run.h"

namespace opsweep {

std::string Night::name() const {
  return fmt::format("{} ({})", started.substr(0, started.find('T')), folder.string());
}

Trend trend_of(const std::vector<std::filesystem::path>& folders) {
  Trend trend;
  for (const std::filesystem::path& folder : folders) {
    const Summary summary = StoredRun(folder).summary;
    trend.nights.push_back(
        {folder, summary.started, summary.labels, summary.counts, summary.failed});
  }
  std::ranges::stable_sort(trend.nights, {}, &Night::started);
  const std::string target = StoredRun(trend.nights.back().folder).summary.target;
  for (size_t index = 0; index < trend.nights.size(); ++index) {
    Night& night = trend.nights[index];
    const StoredRun run(night.folder);
    require_target(run, target);
    run.for_each_result([&](const Result& result) {
      if (result.failed()) {
        night.new_failures += trend.failing_since.emplace(result.id, index).second ? 1 : 0;
      } else if (!result.is_unanswered() && !result.is_weak()) {
        night.fixes += static_cast<int64_t>(trend.failing_since.erase(result.id));
      }
    });
  }
  return trend;
}

}  // namespace opsweep
