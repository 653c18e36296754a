#include <nlohmann/json.hpp>

#include "arguments.h"
#include "conformance/targets/own/own_operators.h"
#include "core/files.h"
#include "model_arguments.h"
#include "networks/inputs/user_model.h"
#include "reports/exploration.h"

namespace opsweep {
namespace {

ExitStatus run_explore(const Given& given) {
  ExplorationOptions options{read_simulation_options(given), {}, given.integer("--jobs", 1, 4096)};
  for (const std::string& text : given.all("--grid")) {
    options.grid.push_back(parse_grid_axis(text));
  }
  const Target target = load_target(given.text("--target"));
  const Graph graph =
      read_user_model(std::filesystem::path(given.text("model")), own_operators(target),
                      options.simulation.model, options.simulation.samples);
  const Exploration exploration = explore_model(graph, target, options);
  if (given.has("--json")) {
    print_json(describe_exploration(exploration));
  } else {
    fmt::print("{}", exploration_text(exploration));
  }
  if (given.has("--csv")) {
    write_file(given.text("--csv"), exploration_csv(exploration));
  }
  if (given.has("--html")) {
    write_file(given.text("--html"), exploration_page(exploration));
  }
  return exploration.failed() ? something_failed : nothing_failed;
}

const bool registered = commands().add({
    {"explore",
     {"Time a model at each point of a grid of hardware settings, and mark the best trade-offs",
      model_arguments() + target_argument() +
          Arguments{{"--grid", "A setting and the values to try, as SETTING=A,B",
                     Argument::Takes::many, true}} +
          hardware_arguments() +
          Arguments{{"--jobs", "Simulations at once (default: one for each core)"},
                    {"--csv", "Write a row for each point to this file"},
                    {"--html", "Write a page that plots time against traffic or energy"}} +
          json_argument(),
      run_explore}},
});

}  // namespace
}  // namespace opsweep
