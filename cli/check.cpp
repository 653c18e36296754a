#include "networks/check.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "arguments.h"
#include "conformance/targets/own/own_operators.h"
#include "model_arguments.h"
#include "networks/inputs/user_model.h"
#include "reports/network.h"

namespace opsweep {
namespace {

ExitStatus run_check(const Given& given) {
  if (given.text("--fail-on", "fallback") != "fallback") {
    throw InputError("--fail-on takes only 'fallback', not '{}'", given.text("--fail-on"));
  }
  const Placement failing = given.has("--fail-on") ? Placement::fallback : Placement::refused;
  const ModelOptions options = read_model_options(given);
  std::vector<Target> targets;
  OwnOperators of_any;
  for (const std::string& name : given.all("--target")) {
    of_any.merge(own_operators(targets.emplace_back(load_target(name))));
  }
  std::vector<ModelCheck> checks;
  for (const Target& target : targets) {
    // Every target is given the same nodes, each with its own definitions where it has them.
    OwnOperators own = own_operators(target);
    own.insert(of_any.begin(), of_any.end());
    Graph graph = read_user_model(std::filesystem::path(given.text("model")), own, options,
                                  {.input_files = given.all("--input")});
    checks.push_back(check_model(std::move(graph), target, options, given.text("--device")));
  }
  if (given.has("--json")) {
    Json list = Json::array();
    std::ranges::transform(checks, std::back_inserter(list), describe_check);
    print_json(checks.size() == 1 ? list[0] : list);
  } else {
    fmt::print("{}", check_text(checks));
  }
  const bool failed =
      std::ranges::any_of(checks, [&](const ModelCheck& check) { return check.fails(failing); });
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
