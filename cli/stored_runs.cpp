// The commands that only read finished runs.

#include <nlohmann/json.hpp>

#include "arguments.h"
#include "conformance/runs/merge.h"
#include "conformance/runs/review.h"
#include "reports/reports.h"

namespace opsweep {
namespace {

using Takes = Argument::Takes;

std::vector<std::filesystem::path> read_folders(const Given& given) {
  const std::vector<std::string> names = given.all("runs");
  return {names.begin(), names.end()};
}

ExitStatus run_merge(const Given& given) {
  const bool failed = merge_shards(read_folders(given), given.text("--out"),
                                   read_expectations(given), given.has("--allow-mixed"));
  return present(given.text("--out"), failed);
}

/// Decides as if the new run had had the old one as its baseline.
ExitStatus run_diff(const Given& given) {
  const StoredRun before(given.text("old"));
  const StoredRun after(given.text("new"));
  const Review review(after, waivers_of(after.summary),
                      Baseline::compare(before, after, read_expectations(given).cycle_threshold()));
  const Changes& changes = review.baseline.value().changes;
  if (given.has("--json")) {
    Json lists;
    for (const char* name : Change::list_names) {
      lists[name] = Json::array();
    }
    for (const Change& change : changes) {
      lists[Change::list_names.at(change.kind)].push_back(describe_change(change));
    }
    print_json(lists);
    fmt::print(stderr, "{}", terminal_status(review));
  } else {
    fmt::print("{}{}", terminal_changes(changes, 50), terminal_status(review));
  }
  return review.failed() ? something_failed : nothing_failed;
}

ExitStatus run_report(const Given& given) {
  const std::vector<std::filesystem::path> folders = read_folders(given);
  const std::string out = given.text("--out");
  fmt::print("{}",
             folders.size() == 1 ? write_reports(folders[0], out) : write_trend(folders, out));
  return nothing_failed;
}

const bool registered = commands().add({
    {"merge",
     {"Join the shards of a run",
      Arguments{{"runs", "The shards' folders", Takes::many, true},
                {"--out", "The folder for the whole run", Takes::one, true}} +
          allow_mixed_argument() + expectation_arguments(),
      run_merge}},
    {"diff",
     {"Show what changed between two runs",
      Arguments{{"old", "The earlier run's folder", Takes::one, true},
                {"new", "The later run's folder", Takes::one, true}} +
          cycle_threshold_argument() + json_argument(),
      run_diff}},
    {"report",
     {"Write a run's reports again, or the trend of many runs",
      Arguments{{"runs", "The runs' folders", Takes::many, true},
                {"--out", "A folder to write in (default: the run's own; for many, ./trend.html)"}},
      run_report}},
});

}  // namespace
}  // namespace opsweep
