#pragma once

#include "conformance/verdicts/result.h"

namespace opsweep {

struct StoredRun;
struct Summary;

/// Failures that a team knows of, and that do not fail its runs. An entry of a waiver file gives
/// one for each of its patterns, so that each can go stale.
struct Waiver {
  /// What it met in one run.
  struct Use {
    bool names_a_case = false;
    /// Those that it fits, within its caps and above them.
    int64_t failures = 0;
    int64_t above_cap = 0;
    /// Within the caps, for all the patterns of its entry.
    int64_t entry_failures = 0;
  };

  /// A glob over case ids.
  std::string pattern;
  std::string reason;
  /// The last day on which it holds, as 2027-01-31; empty if it has none.
  std::string expires;
  bool expired = false;
  /// The results' `reason` that it is limited to, if any.
  Reason failure = Reason::none;
  /// Text that a result's `message` must contain.
  std::string message;
  /// Caps on a mismatch's ErrorSize.
  std::optional<double> max_error;
  std::optional<double> max_share;
  /// How many failures its entry expects. If there are more it excuses none, since it cannot say
  /// which are the known ones.
  std::optional<int64_t> cases;
  /// Its entry's place in the file.
  size_t entry = 0;
  Use use;

  bool names(const std::string& id) const;
  /// Whether it speaks of this failure. It may still have expired, or be exceeded.
  bool fits(const Result& failed) const;
  bool is_within_caps(const Result& failed) const;
  bool has_too_many_cases() const { return cases && use.entry_failures > *cases; }
  bool excuses(const Result& failed) const;

  /// Why it needs a look; empty if it is in force as written.
  std::string remark() const;
  /// A summary's word for why it could go, or be narrowed; empty if there is none.
  std::string_view staleness() const;
};

using Waivers = std::vector<Waiver>;

/// Throws InputError with the file, line and cause.
Waivers read_waiver_file(const std::string& file);

/// Fills in each one's `use`.
Waivers used_in(const StoredRun& run, Waivers waivers);

/// Those that a run was concluded with, expired as they were on that day.
Waivers waivers_of(const Summary& summary);

}  // namespace opsweep
