#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "conformance/json.h"

namespace opsweep {

struct StoredRun;

/// How one case differs between two runs.
struct Change {
  /// The most urgent first.
  enum Kind { new_failure, new_fallback, cycle_regression, changed, vanished, fix, added };
  /// Of each kind's list in JSON.
  static constexpr std::array list_names{"new_failures", "new_fallbacks", "cycle_regressions",
                                         "changed",      "vanished",      "fixes",
                                         "added"};

  struct State {
    /// Empty if the run lacks the case.
    std::string verdict;
    std::string reason;
    std::optional<uint64_t> cycles;

    std::string text() const;
  };

  Kind kind;
  std::string id;
  State before;
  State after;

  bool is_regression() const { return kind <= cycle_regression; }
  /// It fails now, and did not fail in that way before.
  bool fails_anew() const;
};

using Changes = std::vector<Change>;

constexpr double default_cycle_threshold = 5;

/// Sorted by kind. A case is slower if its cycles grew by more than `cycle_threshold` per cent.
Changes changes_between(const StoredRun& before, const StoredRun& after, double cycle_threshold);

Json describe_change(const Change& change);
/// How many there are of each kind.
Json count_changes(const Changes& changes);

/// A run's changes.jsonl.
void save_changes(const std::filesystem::path& folder, const Changes& changes);
Changes load_changes(const std::filesystem::path& folder);

}  // namespace opsweep
