#include "reports/reports.h"

#include "core/error.h"
#include "core/files.h"
#include "core/streamed_file.h"
#include "reports/writers.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

std::string write_page(const Findings& findings, const fs::path& path, bool beside_run) {
  stream_file(path, [&](std::ostream& page) { write_html(page, findings, beside_run); });
  return fmt::format("Report: {}\n", path.string());
}

void make_report_folder(const fs::path& out) {
  if (fs::exists(out / "results.jsonl")) {
    throw InputError("{} holds a run, whose own report would be overwritten", out.string());
  }
  std::error_code error;
  fs::create_directories(out, error);
  if (error) {
    throw InputError("cannot make {}: {}", out.string(), error.message());
  }
}

}  // namespace

std::string write_reports(const fs::path& folder, const fs::path& out) {
  const Review review = Review::of(StoredRun(folder));
  const Findings findings{review};
  std::error_code absent;
  const bool beside_run = out.empty() || fs::equivalent(out, folder, absent);
  if (!beside_run) {
    make_report_folder(out);
  } else if (review.run.summary.failed != review.failed()) {
    // An earlier version decided otherwise, and the folder's files must not disagree.
    StoredRun(folder, findings.summary).save();
  }
  const fs::path& place = beside_run ? folder : out;
  stream_file(place / "junit.xml", [&](std::ostream& file) { write_junit(file, findings); });
  write_file(place / "summary.md", markdown_summary(findings));
  return terminal_summary(findings) + write_page(findings, place / "report.html", beside_run);
}

std::string write_trend(const std::vector<fs::path>& folders, const fs::path& out) {
  Trend trend = trend_of(folders, out.empty() ? "." : out);
  const Review review = Review::of(StoredRun(trend.nights.back().folder));
  trend.nights.back().failed = review.failed();
  const Findings findings{.review = review, .trend = std::move(trend)};
  if (!out.empty()) {
    make_report_folder(out);
  }
  return terminal_trend(findings) +
         write_page(findings, out.empty() ? "trend.html" : out / "report.html", false);
}

}  // namespace opsweep
