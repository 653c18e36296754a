#pragma once

// Verilator's counters of coverage, which each worker of a run leaves in a file of its own.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace opsweep {

/// The path for one more worker's counters, in a folder that it makes.
std::filesystem::path new_coverage_file(const std::filesystem::path& run_folder);

struct CoverageCount {
  int64_t hit = 0;
  int64_t points = 0;
};

/// A point that no case reached.
struct CoverageHole {
  int line = 0;
  /// A branch, such as "else", or a bit of a signal.
  std::string what;
};

/// The instances of a module count as one.
struct FileCoverage {
  /// Verilator's points of line coverage: each block of statements, and each side of a branch.
  CoverageCount lines;
  /// One for each bit of a signal.
  CoverageCount toggles;
  std::vector<CoverageHole> missed_lines;
  std::vector<CoverageHole> missed_toggles;
};

/// By the name of the source file, over all the runs. Throws InputError if one has no counters.
std::map<std::string, FileCoverage> read_rtl_coverage(const std::vector<std::string>& run_folders);

}  // namespace opsweep
