#include <map>

#include <fmt/format.h>

#include "reports/reports.h"
#include "reports/stored_run.h"

namespace opsweep {

std::map<std::string, std::string_view> report_page_files();

namespace {

/// JSON that cannot end the script element it stands in.
std::string script_safe(const Json& json) {
  std::string text;
  for (const char letter : to_text(json)) {
    text += letter == '<' ? std::string_view("\\u003c") : std::string_view(&letter, 1);
  }
  return text;
}

}  // namespace

std::string html_report(const StoredRun& run) {
  std::string results;
  run.for_each_result([&](Json result) {
    result.erase("params");
    results += (results.empty() ? "" : ",") + script_safe(result);
  });
  const auto files = report_page_files();
  return fmt::format(fmt::runtime(files.at("report.html")),
                     fmt::arg("style", files.at("report.css")),
                     fmt::arg("script", files.at("report.js")),
                     fmt::arg("summary", script_safe(run.summary)), fmt::arg("results", results));
}

}  // namespace opsweep
