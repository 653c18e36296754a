#include <algorithm>

#include <nlohmann/json.hpp>

#include "arguments.h"
#include "conformance/cases/novelties.h"
#include "conformance/cases/row_plan.h"
#include "conformance/targets/listing.h"
#include "conformance/targets/target_file.h"
#include "reports/support_table.h"
#include "reports/table.h"

namespace opsweep {
namespace {

void list_targets(bool as_json) {
  Json list = Json::array();
  Table table{{{"target", "device", "list"}}};
  for (const std::string& name : built_in_targets()) {
    const TargetHeading target = heading_of_target(name);
    list.push_back({{"name", name}, {"device", target.default_device}, {"title", target.title}});
    table.rows.push_back({name, target.default_device, target.title});
  }
  if (as_json) {
    print_json(list);
  } else {
    fmt::print("{}", table.plain());
  }
}

void list_features(const Target& target, const std::string& op, bool as_json) {
  if (names_novelties(op)) {
    throw InputError("'{}' is a kind of case, and only an operator has features", op);
  }
  const Json features = describe_features(target, *selected_rows(target, {op}).front());
  if (as_json) {
    return print_json(features);
  }
  Table table{{{"feature", "meaning"}}};
  for (const Json& feature : features) {
    table.rows.push_back({feature["name"], feature["meaning"]});
  }
  fmt::print("{}", table.plain());
}

ExitStatus run_targets(const Given& given) {
  if (given.has("--markdown") && (given.has("--json") || given.has("--features"))) {
    throw InputError("--markdown goes with neither --json nor --features");
  }
  if (!given.has("target")) {
    if (given.has("--markdown") || given.has("--features")) {
      throw InputError("--markdown and --features need a target");
    }
    list_targets(given.has("--json"));
    return nothing_failed;
  }
  const Target target = load_target(given.text("target"));
  if (given.has("--features")) {
    list_features(target, given.text("--features"), given.has("--json"));
    return nothing_failed;
  }
  if (given.has("--json")) {
    print_json(describe_target(target));
  } else {
    fmt::print("{}", given.has("--markdown") ? markdown_support_table(target)
                                             : plain_support_table(target));
  }
  if (std::ranges::count(built_in_targets(), given.text("target")) == 0) {
    std::fflush(stdout);
    for (const std::string& doubt : doubts_about(target)) {
      fmt::print(stderr, "warning: {}\n", printable(doubt));
    }
  }
  return nothing_failed;
}

const bool registered = commands().add({
    {"targets",
     {"List the targets, or validate one and print its support table",
      Arguments{{"target", "A built-in target, or the path of a target file"},
                {"--markdown", "Print the table as Markdown", Argument::Takes::nothing},
                {"--features", "List what the rules of this operator may name"}} +
          json_argument(),
      run_targets}},
});

}  // namespace
}  // namespace opsweep
