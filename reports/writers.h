#pragma once

#include <ostream>

#include "conformance/runs/conclusion.h"
#include "reports/trend.h"

namespace opsweep {

/// All that a report says.
struct Findings {
  const Review& review;
  const Causes causes{review};
  /// The nights up to this run; none if it stands alone.
  const Trend trend;
  /// With the review's decision, whichever version stored the run.
  const Summary summary = concluded_summary(review, causes);
};

/// The replay command up to the run's folder, which a page learns only where it is opened.
std::string replay_opening(const StoredRun& run);
/// The command that runs the case again, for a POSIX shell.
std::string replay_command(const StoredRun& run, const std::string& id);
/// What a reader must know of the device and the baseline, in sentences.
std::vector<std::string> caveats_of(const Review& review);
/// "fail: crash", or "absent".
std::string text_of_state(const std::optional<CaseState>& state);

/// `beside_run` says that the page will lie in the run's folder, wherever that is taken.
void write_html(std::ostream& page, const Findings& findings, bool beside_run);
void write_junit(std::ostream& file, const Findings& findings);
std::string markdown_summary(const Findings& findings);
std::string terminal_summary(const Findings& findings);
/// Each night, and the one on which each failure first appeared.
std::string terminal_trend(const Findings& findings);

}  // namespace opsweep
