#pragma once

#include <filesystem>
#include <string>

namespace opsweep {

struct StoredRun;

/// Writes report.html, junit.xml and summary.md into a run's folder.
void write_reports(const std::filesystem::path& folder);

/// The verdict table and the first failures, for a terminal.
std::string terminal_summary(const std::filesystem::path& folder);

std::string html_report(const StoredRun& run);
std::string junit_report(const StoredRun& run);
std::string markdown_summary(const StoredRun& run);

}  // namespace opsweep
