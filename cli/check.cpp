#include "conformance/check.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "arguments.h"
#include "reports/table.h"

namespace opsweep {
namespace {

std::string explain(const NodeCheck& node) {
  std::vector<std::string> reasons;
  for (const Violation& violation : node.judgement.violations) {
    reasons.push_back(fmt::format("{}: {} is {}, but needs {}", violation.rule, violation.subject,
                                  to_string(violation.actual), violation.limit));
  }
  return node.predicted == Placement::folded ? "" : fmt::format("{}", fmt::join(reasons, "; "));
}

void print_check(const ModelCheck& check) {
  Table table{{{"node", "operator", check.target, "why"}}};
  std::map<Placement, int> counts;
  for (const NodeCheck& node : check.nodes) {
    table.rows.push_back(
        {node.name, node.op, std::string(documented_name(node.predicted)), explain(node)});
    ++counts[node.predicted];
  }
  fmt::print("{}\n{} native, {} folded, {} fallback, {} unsupported\n", table.plain(),
             counts[Placement::native], counts[Placement::folded], counts[Placement::fallback],
             counts[Placement::refused]);
  for (const std::string& note : check.notes) {
    fmt::print("{}\n", note);
  }
}

ExitStatus run_check(const Given& given) {
  if (given.text("--fail-on", "fallback") != "fallback") {
    throw InputError("--fail-on takes only 'fallback', not '{}'", given.text("--fail-on"));
  }
  const Placement failing = given.has("--fail-on") ? Placement::fallback : Placement::refused;
  const Graph graph = read_model_argument(given);
  std::vector<ModelCheck> checks;
  for (const std::string& name : given.all("--target")) {
    checks.push_back(check_model(graph, load_target(name)));
  }
  if (given.has("--json")) {
    Json list = Json::array();
    std::ranges::transform(checks, std::back_inserter(list), describe_check);
    print_json(checks.size() == 1 ? list[0] : list);
  } else {
    std::ranges::for_each(checks, print_check);
  }
  const bool failed = std::ranges::any_of(checks, [&](const ModelCheck& check) {
    return std::ranges::any_of(check.nodes, [&](auto& node) { return node.predicted >= failing; });
  });
  return failed ? something_failed : nothing_failed;
}

const bool registered = commands().add({
    {"check",
     {"Show where each node of a model would run, and why",
      model_arguments() +
          Arguments{{"--target", "Targets, separated by commas", Argument::Takes::list, true},
                    {"--fail-on", "With 'fallback', a node on the CPU fails the check too"}} +
          json_argument(),
      run_check}},
});

}  // namespace
}  // namespace opsweep
