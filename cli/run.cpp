#include "arguments.h"
#include "conformance/run/sweep.h"
#include "reports/progress_bar.h"
#include "reports/reports.h"

namespace opsweep {
namespace {

using Takes = Argument::Takes;

ExitStatus run_sweep(const Given& given) {
  const SweepOptions options{.selection = read_selection(given),
                             .device = read_device(given),
                             .out = given.text("--out"),
                             .jobs = given.integer("--jobs", 1, 4096),
                             .timeout = given.positive_number("--timeout"),
                             .required = Requirements::parse(given.all("--require")),
                             .labels = parse_settings(given.all("--label"), "--label"),
                             .on_progress = ProgressBar()};
  const SweepOutcome outcome = sweep(load_target(given.text("--target")), options);
  write_reports(outcome.folder);
  fmt::print("{}", terminal_summary(outcome.folder));
  return outcome.failed ? something_failed : nothing_failed;
}

const bool registered = commands().add({
    {"run",
     {"Sweep a target's limits on a device",
      target_argument() + selection_arguments() + device_arguments() +
          Arguments{{"--out", "The run's folder (default: a new one under runs/)"},
                    {"--jobs", "Worker processes (default: one for each core)"},
                    {"--label", "A label to record with the run, as KEY=VALUE", Takes::many},
                    {"--require", "Any of limits, placement and exact", Takes::list}},
      run_sweep}},
});

}  // namespace
}  // namespace opsweep
