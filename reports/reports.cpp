#include "reports/reports.h"

#include "core/files.h"
#include "reports/stored_run.h"

namespace opsweep {

void write_reports(const std::filesystem::path& folder) {
  const StoredRun run(folder);
  write_file(folder / "report.html", html_report(run));
  write_file(folder / "junit.xml", junit_report(run));
  write_file(folder / "summary.md", markdown_summary(run));
}

}  // namespace opsweep
