#include "reports/reports.h"

#include <cmath>

#include "conformance/toml_node.h"
#include "core/error.h"
#include "core/files.h"
#include "core/streamed_file.h"
#include "reports/writers.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;

std::string write_page(const Findings& findings, const fs::path& out) {
  const bool beside_run = fs::equivalent(out, findings.review.run.folder);
  stream_file(out / "report.html",
              [&](std::ostream& page) { write_html(page, findings, beside_run); });
  return fmt::format("Report: {}\n", (out / "report.html").string());
}

std::string write_all(const Findings& findings, const fs::path& out) {
  stream_file(out / "junit.xml", [&](std::ostream& file) { write_junit(file, findings.review); });
  write_file(out / "summary.md", markdown_summary(findings));
  return terminal_summary(findings) + write_page(findings, out);
}

Changes hold_against(StoredRun& run, const fs::path& folder, double cycle_threshold) {
  const StoredRun baseline(folder);
  Changes changes = changes_between(baseline, run, cycle_threshold);
  run.summary["baseline"] = {{"folder", folder.string()},
                             {"started", baseline.summary["started"]},
                             {"cycle_threshold", cycle_threshold},
                             {"counts", count_changes(changes)}};
  return changes;
}

fs::path report_folder(const fs::path& run, const fs::path& out) {
  if (out.empty()) {
    return run;
  }
  if (fs::exists(out / "results.jsonl") && !fs::equivalent(out, run)) {
    throw InputError("{} holds another run, whose report would be overwritten", out.string());
  }
  std::error_code error;
  fs::create_directories(out, error);
  if (error) {
    throw InputError("cannot make {}: {}", out.string(), error.message());
  }
  return out;
}

}  // namespace

Expectations Expectations::read(const fs::path& baseline, const fs::path& waivers,
                                std::optional<double> cycle_threshold) {
  if (cycle_threshold && !(*cycle_threshold >= 0 && std::isfinite(*cycle_threshold))) {
    throw InputError("the cycle threshold is {}, not a number from 0 up", *cycle_threshold);
  }
  if (!baseline.empty()) {
    StoredRun(baseline).for_each_result([](const Json&) {});
  }
  return {baseline,
          waivers.empty() ? Waivers() : parse_waivers(TomlNode::read_text(waivers), waivers),
          cycle_threshold.value_or(default_cycle_threshold)};
}

Conclusion write_reports(const fs::path& folder, const Expectations& expected) {
  StoredRun run(folder);
  run.summary.erase("baseline");
  run.summary.erase("waivers");
  std::optional<Changes> changes;
  if (!expected.baseline.empty()) {
    changes = hold_against(run, expected.baseline, expected.cycle_threshold);
    save_changes(folder, *changes);
  }
  if (!expected.waivers.empty()) {
    run.summary["waivers"] = describe_waivers(expected.waivers, run);
  }
  const Review review(run, expected.waivers, std::move(changes));
  const Findings findings{review};
  run.summary["failed"] = review.failed();
  run.summary["headline"] = findings.headline();
  run.summary["causes"] = findings.describe_causes();
  run.save();
  return {review.failed(), write_all(findings, folder)};
}

std::string report_on(const std::vector<fs::path>& folders, const fs::path& out) {
  if (folders.size() == 1) {
    const Review review = Review::of(StoredRun(folders[0]));
    return write_all(Findings{review}, report_folder(folders[0], out));
  }
  Trend trend = trend_of(folders);
  StoredRun newest(trend.nights.back().folder);
  Changes changes =
      hold_against(newest, trend.nights.end()[-2].folder,
                   newest.summary.value(Json::json_pointer("/baseline/cycle_threshold"),
                                        default_cycle_threshold));
  const Review review(newest, waivers_of_summary(newest.summary), std::move(changes));
  const Findings findings{.review = review, .trend = std::move(trend)};
  return terminal_trend(findings) + write_page(findings, report_folder(newest.folder, out));
}

}  // namespace opsweep
