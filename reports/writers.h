#pragma once

#include <ostream>

#include "reports/causes.h"
#include "reports/trend.h"

namespace opsweep {

/// All that a report says.
struct Findings {
  const Review& review;
  const Causes causes{review};
  /// The nights up to this run; none if it stands alone.
  const Trend trend;

  /// "3 new failures, 12 known", or "passed".
  std::string headline() const;
  Json describe_causes() const;
};

/// `beside_run` says that the page will lie in the run's folder, wherever that is taken.
void write_html(std::ostream& page, const Findings& findings, bool beside_run);
void write_junit(std::ostream& file, const Review& review);
std::string markdown_summary(const Findings& findings);
std::string terminal_summary(const Findings& findings);
/// Each night, and the one on which each failure first appeared.
std::string terminal_trend(const Findings& findings);

}  // namespace opsweep
