#include <fmt/format.h>

#include "reports/reports.h"
#include "reports/stored_run.h"
#include "reports/table.h"

namespace opsweep {
namespace {

Table verdict_table(const Json& summary) {
  Table table{{{"operator"}}};
  for (const auto& [verdict, count] : summary["counts"].items()) {
    table.rows[0].push_back(verdict);
  }
  const auto add_row = [&](const std::string& name, const Json& counts) {
    table.rows.push_back({name});
    for (const Json& count : counts) {
      table.rows.back().push_back(count.dump());
    }
  };
  for (const Json& op : summary["operators"]) {
    add_row(op["name"], op["counts"]);
  }
  add_row("total", summary["counts"]);
  return table;
}

Table failure_table(const StoredRun& run, size_t most) {
  Table table{{{"first failures", "reason", "rule", "message"}}};
  run.for_each_result([&](const Json& result) {
    if (result["verdict"] == "fail" && table.rows.size() <= most) {
      const std::string message = text_of(result["message"]);
      table.rows.push_back({result["id"], result["reason"], text_of(result["rule"]),
                            message.substr(0, message.find('\n'))});
    }
  });
  return table;
}

std::string conclusion(const Json& summary) {
  const Json& compared = summary["comparisons"];
  const bool none = compared["exact"] == 0 && compared["bound"] == 0;
  return fmt::format(
      "{}{} results were compared exactly and {} within a bound; {} had no known placement. "
      "{} of {} rules are covered.\n",
      none ? "The run fails because it compared nothing. " : "", compared["exact"].dump(),
      compared["bound"].dump(), compared["placement_unknown"].dump(),
      summary["rules"]["covered"].dump(), summary["rules"]["total"].dump());
}

}  // namespace

std::string terminal_summary(const std::filesystem::path& folder) {
  const StoredRun run(folder);
  const Table failures = failure_table(run, 10);
  return fmt::format("{}\n{}{}Report: {}\n", verdict_table(run.summary).plain(),
                     failures.rows.size() > 1 ? failures.plain() + "\n" : "",
                     conclusion(run.summary), (folder / "report.html").string());
}

std::string markdown_summary(const StoredRun& run) {
  const Json& summary = run.summary;
  std::string text =
      fmt::format("# {} on {}: {}\n\n{}\n", escape_markdown(summary["target"]),
                  escape_markdown(summary["device"]),
                  summary["failed"] == true ? "failed" : "passed", conclusion(summary));
  if (const Table failures = failure_table(run, 50); failures.rows.size() > 1) {
    text += failures.markdown() + "\n";
  }
  const Json& provenance = summary["provenance"];
  text +=
      fmt::format("{}\nSource: {} ({})\n\n", verdict_table(summary).markdown(),
                  escape_markdown(provenance["source"]), escape_markdown(provenance["version"]));
  for (const Json& caveat : provenance["caveats"]) {
    text += fmt::format("- {}\n", escape_markdown(caveat));
  }
  return text;
}

}  // namespace opsweep
