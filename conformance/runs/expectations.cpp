#include "conformance/runs/expectations.h"

#include <cmath>

#include "conformance/runs/baseline.h"
#include "conformance/runs/stored_run.h"
#include "core/error.h"

namespace opsweep {

namespace fs = std::filesystem;

Expectations Expectations::read(const fs::path& baseline, const fs::path& waivers,
                                std::optional<double> cycle_threshold) {
  if (cycle_threshold && !(*cycle_threshold >= 0 && std::isfinite(*cycle_threshold))) {
    throw InputError("the cycle threshold is {}, not a number from 0 up", *cycle_threshold);
  }
  return {baseline, waivers.empty() ? Waivers() : read_waiver_file(waivers), cycle_threshold};
}

void Expectations::inherit_from(const StoredRun& run) {
  if (waivers.empty()) {
    waivers = waivers_of(run.summary);
  }
  const std::optional<BaselineRecord>& recorded = run.summary.baseline;
  if (!baseline.empty() || !recorded) {
    return;
  }
  baseline = recorded->folder;
  given_cycle_threshold = given_cycle_threshold.value_or(recorded->cycle_threshold);
  if (!fs::exists(baseline / "summary.json") ||
      StoredRun(baseline).summary.started != recorded->started) {
    throw InputError("{} was held against the run of {}, which is not in {} now; give --baseline",
                     run.folder.string(), recorded->started, baseline.string());
  }
}

void Expectations::check_baseline(const std::string& target,
                                  const std::vector<fs::path>& own_folders) const {
  if (baseline.empty()) {
    return;
  }
  const StoredRun earlier(baseline);
  require_target(earlier, target);
  for (const fs::path& folder : own_folders) {
    if (std::error_code absent; fs::equivalent(folder, baseline, absent)) {
      throw InputError("{} cannot be its own baseline: all its failures would count as known",
                       folder.string());
    }
  }
  earlier.for_each_result([](const Result&) {});
}

}  // namespace opsweep
