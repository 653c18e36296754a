#include <nlohmann/json.hpp>

#include "arguments.h"
#include "reports/rtl_coverage_text.h"

namespace opsweep {
namespace {

ExitStatus report_coverage(const Given& given) {
  const std::map<std::string, FileCoverage> files = read_rtl_coverage(given.all("runs"));
  if (given.has("--json")) {
    print_json(describe_rtl_coverage(files));
  } else {
    fmt::print("{}", rtl_coverage_text(files));
  }
  return nothing_failed;
}

const bool registered = commands().add({
    {"coverage",
     {"Show the line and toggle coverage of the RTL, from runs with --set coverage=on",
      Arguments{{"runs", "The runs' folders", Argument::Takes::many, true}} + json_argument(),
      report_coverage}},
});

}  // namespace
}  // namespace opsweep
