#include <nlohmann/json.hpp>

#include "arguments.h"
#include "conformance/targets/own/own_operators.h"
#include "core/files.h"
#include "model_arguments.h"
#include "networks/inputs/user_model.h"
#include "networks/inputs/user_options.h"
#include "reports/network.h"
#include "reports/trace.h"

namespace opsweep {
namespace {

using Takes = Argument::Takes;

ExitStatus run_simulate(const Given& given) {
  SimulationOptions options = read_simulation_options(given);
  options.samples.calibration_folders = given.all("--calibration");
  options.samples.seed = given.integer("--seed", 0, INT64_MAX).value_or(0);
  options.device.fault = given.text("--fault");
  options.timing_only = given.has("--timing-only");
  options.least_cosine = given.number_from_zero("--min-cosine");
  options.sought_cosine = given.number_from_zero("--find-overrides");
  normalise_first_input(options.model, given.numbers("--mean"), given.numbers("--scale"));
  if (given.has("--method")) {
    options.model.calibration = parse_calibration(given.text("--method"));
  }
  const Target target = load_target(given.text("--target"));
  Graph graph = read_user_model(std::filesystem::path(given.text("model")), own_operators(target),
                                options.model, options.samples);
  const NetworkRun run = simulate_model(std::move(graph), target, options);
  if (given.has("--json")) {
    print_json(describe_run(run));
  } else {
    fmt::print("{}", simulation_text(run));
  }
  if (given.has("--trace")) {
    write_file(given.text("--trace"), perfetto_trace(run.jobs, run.ratings, run.device));
  }
  if (given.has("--html")) {
    write_file(given.text("--html"), simulation_page(run));
  }
  return run.failed() ? something_failed : nothing_failed;
}

const bool registered = commands().add({
    {"simulate",
     {"Run a whole model on a hardware model: placement, time and accuracy for each node",
      model_arguments() + target_argument() + hardware_arguments() +
          Arguments{
              {"--calibration",
               "A folder of samples, or one array of several, as PATH or NAME=PATH", Takes::many},
              {"--mean", "Subtracted from the first input: one value, or one for each channel",
               Takes::list},
              {"--scale", "What it is then multiplied by, likewise", Takes::list},
              {"--min-cosine", "Exit with status 1 if an output's cosine is below this"},
              {"--find-overrides",
               "Search for few int16 or CPU overrides that reach this cosine, and run with them"},
              {"--method", "Calibration: max (the default), percentile[:SHARE] or kl"},
              {"--seed", "Seeds a random input (default 0)"},
              {"--timing-only", "Move no data; the cycles are the same", Takes::nothing},
              {"--fault", "Switch on a planted bug in the hardware model"},
              {"--trace", "Write a Perfetto trace to this file"},
              {"--html", "Write a page with the timeline, stalls and a roofline to this file"}} +
          json_argument(),
      run_simulate}},
});

}  // namespace
}  // namespace opsweep
