#pragma once

#include <map>

#include "conformance/run/stored_run.h"
#include "reports/changes.h"
#include "reports/waivers.h"

namespace opsweep {

/// How much a failure matters, the most first. Without a baseline it is fresh or waived.
enum class Standing {
  fresh,
  /// The case's bytes changed, so the baseline can neither blame nor excuse the device.
  changed,
  known,
  waived,
};

/// A run in the light of its baseline and waivers.
class Review {
 public:
  Review(StoredRun stored, Waivers known, std::optional<Changes> since_baseline);
  /// With the baseline and waivers that the run was concluded with.
  static Review of(const StoredRun& run);

  const StoredRun run;
  const Waivers waivers;
  const std::optional<Changes> changes;

  Standing standing_of(const Json& failure) const;
  /// "new", or "failing" where there is no baseline; "changed", "known" or "waived".
  std::string_view name_of(Standing standing) const;
  /// A regression or a failure that the baseline lacks, or null.
  const Change* news_of(const std::string& id) const;
  int64_t failures(Standing standing) const { return failures_.at(static_cast<size_t>(standing)); }
  /// New fallbacks and cycle regressions.
  int64_t other_regressions() const;
  bool failed() const;

  /// The command that runs the case again, for a POSIX shell.
  std::string replay_command(const std::string& id) const;

 private:
  std::map<std::string, size_t> news_;
  std::array<int64_t, 4> failures_{};
};

}  // namespace opsweep
