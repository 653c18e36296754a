#include "conformance/runs/baseline.h"

#include "conformance/runs/stored_run.h"
#include "core/error.h"

namespace opsweep {

Baseline Baseline::compare(const StoredRun& earlier, const StoredRun& run, double cycle_threshold) {
  require_target(earlier, run.summary.target);
  Changes changes = changes_between(earlier, run, cycle_threshold);
  return {{.folder = earlier.folder,
           .started = earlier.summary.started,
           .cycle_threshold = cycle_threshold,
           .cases = earlier.cases(),
           .differences = differences_from_baseline(earlier.summary, run.summary),
           .counts = count_changes(changes)},
          std::move(changes)};
}

std::optional<Baseline> Baseline::of(const StoredRun& run) {
  if (!run.summary.baseline) {
    return std::nullopt;
  }
  Baseline baseline{*run.summary.baseline, load_changes(run.folder)};
  const ChangeCounts counts = count_changes(baseline.changes);
  std::map<std::string, int64_t> listed(counts.begin(), counts.end());
  for (const auto& [kind, count] : baseline.counts) {
    if (count != listed[kind]) {
      throw InputError("{} is damaged: it lists {} {}, and the run had {}",
                       (run.folder / "changes.jsonl").string(), listed[kind], kind, count);
    }
  }
  baseline.counts = counts;
  // Where its size was not recorded, it is at most this.
  baseline.cases = baseline.cases.value_or(run.cases() + counts[Change::vanished].second);
  return baseline;
}

void require_target(const StoredRun& run, const std::string& target) {
  if (run.summary.target != target) {
    throw InputError("{} is a run of the target '{}', and cannot be compared with one of '{}'",
                     run.folder.string(), run.summary.target, target);
  }
}

}  // namespace opsweep
