#include <nlohmann/json.hpp>

#include "arguments.h"
#include "conformance/listing.h"
#include "reports/table.h"

namespace opsweep {
namespace {

void list_targets(bool as_json) {
  Json list = Json::array();
  Table table{{{"target", "device", "list"}}};
  for (const std::string& name : built_in_targets()) {
    const Target target = load_target(name);
    list.push_back({{"name", name}, {"device", target.default_device}, {"title", target.title}});
    table.rows.push_back({name, target.default_device, target.title});
  }
  if (as_json) {
    print_json(list);
  } else {
    fmt::print("{}", table.plain());
  }
}

ExitStatus run_targets(const Given& given) {
  if (!given.has("target")) {
    list_targets(given.has("--json"));
    return nothing_failed;
  }
  const Json target = describe_target(load_target(given.text("target")));
  if (given.has("--json")) {
    print_json(target);
    return nothing_failed;
  }
  Table table{{{"operator", "at best", "rule", "limit"}}};
  for (const Json& op : target["operators"]) {
    table.rows.push_back({op["name"], op["documented"], "", ""});
    for (const Json& rule : op["rules"]) {
      table.rows.push_back({"", "", rule["rule"], rule["text"]});
    }
  }
  fmt::print("{}", table.plain());
  return nothing_failed;
}

const bool registered = commands().add({
    {"targets",
     {"List the targets, or print one target's support table",
      Arguments{{"target", "A built-in target, or the path of a target file"}} + json_argument(),
      run_targets}},
});

}  // namespace
}  // namespace opsweep
