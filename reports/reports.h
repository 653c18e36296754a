#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "reports/changes.h"
#include "reports/waivers.h"

namespace opsweep {

/// What a run is held against.
struct Expectations {
  std::filesystem::path baseline;
  Waivers waivers;
  double cycle_threshold = default_cycle_threshold;

  /// Either path may be empty. Call it before a sweep, so that a bad one does not waste the night.
  static Expectations read(const std::filesystem::path& baseline,
                           const std::filesystem::path& waivers,
                           std::optional<double> cycle_threshold);
};

struct Conclusion {
  bool failed;
  /// For a terminal.
  std::string text;
};

/// Records in summary.json how a finished run meets the expectations, and writes report.html,
/// junit.xml and summary.md beside it.
Conclusion write_reports(const std::filesystem::path& folder, const Expectations& expected = {});

/// Writes the reports of one run again. Of several, writes the newest one's page, with the trend
/// and with the one before as its baseline. `out` is that run's folder by default. Returns the text
/// for a terminal.
std::string report_on(const std::vector<std::filesystem::path>& folders,
                      const std::filesystem::path& out);

/// Counts, and the first `most` of each kind.
std::string terminal_changes(const Changes& changes, size_t most);

}  // namespace opsweep
