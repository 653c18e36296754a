#include "conformance/runs/conclusion.h"

#include "conformance/runs/headline.h"

namespace opsweep {

Summary concluded_summary(const Review& review, const Causes& causes) {
  Summary summary = review.run.summary;
  const Tally& tally = review.tally();
  summary.failed = review.failed();
  summary.headline = headline_of(review);
  summary.skipped_by_device = tally.skipped_by_device;
  summary.withheld = tally.withheld;
  summary.weak = tally.weak;
  summary.everyday = {.planned = tally.everyday, .compared = tally.everyday_compared};
  summary.baseline = review.baseline;
  if (!review.waivers.empty()) {
    summary.waivers = {review.count(Standing::waived), review.waivers};
  }
  summary.causes = causes.records();
  return summary;
}

bool conclude_run(const StoredRun& run, const Expectations& expected) {
  std::optional<Baseline> baseline;
  if (!expected.baseline.empty()) {
    baseline = Baseline::compare(StoredRun(expected.baseline), run, expected.cycle_threshold());
    save_changes(run.folder, baseline->changes);
  }
  const Review review(run, expected.waivers, std::move(baseline));
  StoredRun(run.folder, concluded_summary(review, Causes(review))).save();
  return review.failed();
}

}  // namespace opsweep
