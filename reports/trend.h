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

  /// "2027-01-31 (runs/tuesday)"
  std::string name() const;
};

struct Trend {
  /// By the time they started, and otherwise as they were given.
  std::vector<Night> nights;
  /// For each case that failed when it last ran, the night since which it has. A night that did not
  /// run it neither begins nor ends that.
  std::map<std::string, size_t> failing_since;
};

/// Throws InputError for runs of different targets.
Trend trend_of(const std::vector<std::filesystem::path>& folders);

}  // namespace opsweep
