#pragma once

#include <array>
#include <filesystem>

#include "conformance/verdicts/result.h"
#include "core/json.h"

namespace opsweep {

struct StoredRun;

/// How one case differs between two runs.
struct Change {
  /// The most urgent first.
  enum Kind {
    new_failure,
    worsened,
    new_fallback,
    cycle_regression,
    changed,
    vanished,
    fix,
    added
  };
  /// Of each kind's list in JSON.
  static constexpr std::array list_names{
      "new_failures", "worsened", "new_fallbacks", "cycle_regressions",
      "changed",      "vanished", "fixes",         "added"};

  Kind kind;
  std::string id;
  /// Nothing if that run lacks the case.
  std::optional<CaseState> before;
  std::optional<CaseState> after;

  /// It fails now, and did not fail in that way before.
  bool fails_anew() const;
  /// The device answered it before, and skips it now.
  bool is_newly_skipped() const;
};

using Changes = std::vector<Change>;

/// Sorted by kind. A case is slower if its cycles grew by more than `cycle_threshold` per cent
/// within one timing version.
Changes changes_between(const StoredRun& before, const StoredRun& after, double cycle_threshold);

Json describe_change(const Change& change);

/// How many there are of each kind, by the name of its list.
using ChangeCounts = std::vector<std::pair<std::string, int64_t>>;
ChangeCounts count_changes(const Changes& changes);

/// A run's changes.jsonl.
void save_changes(const std::filesystem::path& folder, const Changes& changes);
Changes load_changes(const std::filesystem::path& folder);

}  // namespace opsweep
