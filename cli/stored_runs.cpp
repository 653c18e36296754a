// The commands that only read finished runs.

#include <algorithm>

#include "arguments.h"
#include "conformance/run/merge.h"
#include "conformance/run/stored_run.h"

namespace opsweep {
namespace {

using Takes = Argument::Takes;

std::vector<std::filesystem::path> read_folders(const Given& given) {
  const std::vector<std::string> names = given.all("runs");
  return {names.begin(), names.end()};
}

ExitStatus run_merge(const Given& given) {
  const Expectations expected = read_expectations(given);
  merge_shards(read_folders(given), given.text("--out"));
  return conclude(given.text("--out"), expected);
}

ExitStatus run_diff(const Given& given) {
  const StoredRun before(given.text("old"));
  const Changes changes = changes_between(before, StoredRun(given.text("new")),
                                          read_expectations(given).cycle_threshold);
  if (given.has("--json")) {
    Json lists;
    for (const char* name : Change::list_names) {
      lists[name] = Json::array();
    }
    for (const Change& change : changes) {
      lists[Change::list_names.at(change.kind)].push_back(describe_change(change));
    }
    print_json(lists);
  } else {
    fmt::print("{}", terminal_changes(changes, 50));
  }
  return std::ranges::any_of(changes, &Change::is_regression) ? something_failed : nothing_failed;
}

ExitStatus run_report(const Given& given) {
  fmt::print("{}", report_on(read_folders(given), given.text("--out")));
  return nothing_failed;
}

const bool registered = commands().add({
    {"merge",
     {"Join the shards of a run",
      Arguments{{"runs", "The shards' folders", Takes::many, true},
                {"--out", "The folder for the whole run", Takes::one, true}} +
          expectation_arguments(),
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
                {"--out", "Where to write (default: the newest run's folder)"}},
      run_report}},
});

}  // namespace
}  // namespace opsweep
