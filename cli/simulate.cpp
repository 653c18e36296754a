#include <nlohmann/json.hpp>

#include "arguments.h"
#include "conformance/targets/own/own_operators.h"
#include "core/files.h"
#include "core/formats/model_file.h"
#include "model_arguments.h"
#include "reports/network.h"
#include "reports/trace.h"

namespace opsweep {
namespace {

using Takes = Argument::Takes;

ExitStatus run_simulate(const Given& given) {
  SimulationOptions options{
      read_model_options(given),
      {.input_files = given.all("--input"),
       .calibration_folders = given.all("--calibration"),
       .seed = static_cast<uint64_t>(given.integer("--seed", 0, INT64_MAX).value_or(0))},
      {given.text("--device"), parse_settings(given.all("--set"), "--set"), given.text("--fault")},
      given.has("--timing-only")};
  if (given.has("--method")) {
    options.model.calibration = parse_calibration(given.text("--method"));
  }
  const Target target = load_target(given.text("--target"));
  const NetworkRun run = simulate_model(
      read_model(given.text("model"), options.model.input_shapes, own_operators(target)), target,
      options);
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
      model_arguments() + target_argument() +
          Arguments{{"--input", "A .npy or raw file, as FILE or NAME=FILE (default: random)",
                     Takes::many},
                    {"--calibration", "A folder of such files, as DIR or NAME=DIR", Takes::many},
                    {"--method", "Calibration: max (the default), percentile[:SHARE] or kl"},
                    {"--seed", "Seeds a random input (default 0)"},
                    {"--timing-only", "Move no data; the cycles are the same", Takes::nothing},
                    {"--device", "The hardware model (default: the target's own)"},
                    {"--set", "A setting of the hardware, as KEY=VALUE", Takes::many},
                    {"--fault", "Switch on a planted bug in the hardware model"},
                    {"--trace", "Write a Perfetto trace to this file"},
                    {"--html", "Write a page with the timeline and a roofline to this file"}} +
          json_argument(),
      run_simulate}},
});

}  // namespace
}  // namespace opsweep
