#include <nlohmann/json.hpp>

#include "arguments.h"
#include "conformance/runs/result_format.h"
#include "reports/graphs/model_lines.h"
#include "reports/table.h"

namespace opsweep {
namespace {

ExitStatus run_cases(const Given& given) {
  const Target target = load_target(given.text("--target"));
  const Plan plan = read_plan(given, target);
  fmt::print(stderr, "{}", terminal_notes(plan.model_notes));
  if (given.has("--json")) {
    Json list = Json::array();
    for (const CaseSpec& spec : plan.cases) {
      list.push_back(describe(label_of(target, spec)));
    }
    print_json(list);
    return nothing_failed;
  }
  Table table{{{"documented", "rule", "case"}}};
  for (const CaseSpec& spec : plan.cases) {
    table.rows.push_back({std::string(documented_name(spec.documented)), spec.rule, spec.id});
  }
  fmt::print("{}", table.plain());
  return nothing_failed;
}

const bool registered = commands().add({
    {"cases",
     {"List the cases that a sweep would run",
      target_argument() + selection_arguments() + json_argument(), run_cases}},
});

}  // namespace
}  // namespace opsweep
