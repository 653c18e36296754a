#include "reports/trend.h"

#include <algorithm>

#include <fmt/format.h>

#include "conformance/runs/baseline.h"
#include "conformance/runs/stored_run.h"

namespace opsweep {

std::string Night::name() const {
  return fmt::format("{} ({})", started.substr(0, started.find('T')), folder.string());
}

size_t Trend::failing_since(const std::string& id) const {
  const std::vector<Turn>& turns = histories.at(id);
  auto first = turns.end() - 1;
  while (first != turns.begin() && first[-1].decision.reason == first->decision.reason) {
    --first;
  }
  return first->night;
}

Trend trend_of(const std::vector<std::filesystem::path>& folders,
               const std::filesystem::path& page_folder) {
  Trend trend;
  for (const std::filesystem::path& folder : folders) {
    const Summary summary = StoredRun(folder).summary;
    trend.nights.push_back(
        {folder, summary.started, summary.labels, summary.counts, summary.failed});
    if (const std::filesystem::path report = folder / "report.html"; exists(report)) {
      trend.nights.back().report = relative(absolute(report), absolute(page_folder));
    }
  }
  std::ranges::stable_sort(trend.nights, {}, &Night::started);
  const std::string target = StoredRun(trend.nights.back().folder).summary.target;
  for (size_t index = 0; index < trend.nights.size(); ++index) {
    Night& night = trend.nights[index];
    const StoredRun run(night.folder);
    require_target(run, target);
    run.for_each_result([&](const Result& result) {
      const auto history = trend.histories.find(result.id);
      const Decision* last =
          history == trend.histories.end() ? nullptr : &history->second.back().decision;
      const bool has_failed = last != nullptr && last->verdict == Verdict::fail;
      const bool is_new = result.failed() && !(has_failed && last->reason == result.reason);
      const bool is_fixed = has_failed && !result.failed() && !result.is_unanswered();
      night.new_failures += is_new ? 1 : 0;
      night.fixes += is_fixed ? 1 : 0;
      if (is_new || is_fixed || result.reason == Reason::flaky) {
        trend.histories[result.id].push_back({index, {result.verdict, result.reason}});
      }
    });
  }
  return trend;
}

}  // namespace opsweep
