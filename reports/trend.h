#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "conformance/runs/summary.h"

namespace opsweep {

/// One run among many.
struct Night {
  std::filesystem::path folder;
  std::string started;
  std::map<std::string, std::string> labels;
  VerdictCounts counts;
  /// As its own summary.json says.
  bool failed = false;
  int64_t new_failures = 0;
  int64_t fixes = 0;
  /// Its own report, from the folder of the trend's page. Empty if it has none.
  std::filesystem::path report;

  /// "2027-01-31 (runs/tuesday)"
  std::string name() const;
};

/// A night on which a case began to fail, failed for another reason, was flaky, or was fixed.
struct Turn {
  size_t night;
  Decision decision;
};

struct Trend {
  /// By the time they started, and otherwise as they were given.
  std::vector<Night> nights;
  /// For each case that ever failed. A night that did not run it is no turn.
  std::map<std::string, std::vector<Turn>> histories;

  /// The night since which a case that now fails has failed for the same reason.
  size_t failing_since(const std::string& id) const;
};

/// Throws InputError for runs of different targets.
Trend trend_of(const std::vector<std::filesystem::path>& folders,
               const std::filesystem::path& page_folder);

}  // namespace opsweep
