#pragma once

// The one place where a run's status is decided. The exit status, summary.json and every report
// show what a Review says.

#include <map>
#include <set>

#include "conformance/runs/baseline.h"
#include "conformance/runs/stored_run.h"
#include "conformance/runs/waivers.h"

namespace opsweep {

/// What a case means for its run, the most urgent first. Those before `known` fail the run.
enum class Standing {
  /// A failure that nothing excuses.
  fresh,
  worsened,
  waiver_expired,
  /// Its error is above its waiver's cap, or the waiver has more cases than it expects.
  waiver_exceeded,
  /// A new failure of a case whose bytes changed, so the baseline cannot say that the device did.
  changed,
  newly_skipped,
  /// Skipped by the device under --require all.
  required,
  new_fallback,
  cycle_regression,
  known,
  waived,
  clear,
};

constexpr bool fails_run(Standing standing) { return standing < Standing::known; }

/// Of a case that is held against no baseline and no waiver.
Standing standing_alone(const CaseState& state, const Requirements& required);

/// How much of a run is evidence.
struct Tally {
  int64_t cases = 0;
  int64_t compared = 0;
  /// Of those, the cases of a device that computes no values.
  int64_t judged_on_placement = 0;
  int64_t skipped_by_device = 0;
  int64_t weak = 0;
  int64_t withheld = 0;
  int64_t flaky = 0;
  /// Those that did better than documented, and did not fail for it.
  int64_t beyond_limits = 0;
  int64_t everyday = 0;
  int64_t everyday_compared = 0;
  /// By operator: its compared cases, less those that only a tolerance too wide to tell let by.
  std::map<std::string, int64_t> evidence;

  void add(const Result& result);
};

/// Why a run fails as a whole, though none of its cases may.
struct RunFailure {
  /// What should have held, as the name of a test.
  std::string demand;
  std::string message;
};

/// A run in the light of its baseline and waivers.
class Review {
 public:
  Review(StoredRun stored, Waivers known, std::optional<Baseline> earlier);
  /// With the baseline and waivers that the run was concluded with.
  static Review of(const StoredRun& run);

  const StoredRun run;
  const Waivers waivers;
  const std::optional<Baseline> baseline;

  /// The run's status.
  bool failed() const { return failing_cases() > 0 || !run_failures().empty(); }
  int64_t failing_cases() const;
  std::vector<RunFailure> run_failures() const;
  /// Of the run's interruptions, those whose case then got its second run.
  int64_t cases_run_again() const;

  Standing standing_of(const Result& result) const;
  int64_t count(Standing standing) const;
  /// As the enumerator, but `fresh` is "new", or "failing" where there is no baseline.
  std::string_view name_of(Standing standing) const;
  const Tally& tally() const { return tally_; }

  /// How the case differs from the baseline's, or null.
  const Change* change_of(const std::string& id) const;
  /// The first that excuses the failure, or else the first that fits it, or null.
  const Waiver* waiver_of(const Result& failure) const;

 private:
  Standing standing_of_failure(const Result& failure) const;
  bool compared_nothing() const;

  std::map<std::string, size_t> change_indices_;
  std::map<Standing, int64_t> counts_;
  Tally tally_;
  /// The interrupted cases that the budget left without a second run.
  std::set<std::string> stranded_;
  int64_t undrawn_ = 0;
};

}  // namespace opsweep
