#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "conformance/runs/changes.h"

namespace opsweep {

class Review;

/// Writes a finished run's report.html, junit.xml and summary.md into `out`, which is the run's
/// folder by default. Returns the text for a terminal.
std::string write_reports(const std::filesystem::path& folder,
                          const std::filesystem::path& out = {});

/// Writes the newest run's page with the trend of them all: report.html in `out`, or else
/// trend.html here. It leaves the runs' own files alone. Returns the text for a terminal.
std::string write_trend(const std::vector<std::filesystem::path>& folders,
                        const std::filesystem::path& out);

/// The caveats and the headline.
std::string terminal_status(const Review& review);
/// Counts, and the first `most` of each kind.
std::string terminal_changes(const Changes& changes, size_t most);

}  // namespace opsweep
