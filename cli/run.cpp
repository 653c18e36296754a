#include <csignal>

#include "arguments.h"
#include "conformance/runs/sweep.h"
#include "reports/progress_bar.h"

namespace opsweep {
namespace {

using Takes = Argument::Takes;

volatile std::sig_atomic_t interrupted = 0;

/// The first signal stops the sweep in good order, with its devices closed. A second ends it.
void on_signal(int number) {
  interrupted = 1;
  std::signal(number, SIG_DFL);
}

ExitStatus run_sweep(const Given& given) {
  const SweepOptions options{
      .selection = read_selection(given),
      .device = read_device(given),
      .out = given.text("--out"),
      .jobs = given.integer("--jobs", 1, 4096),
      .timeout = given.positive_number("--timeout"),
      .required = Requirements::parse(given.all("--require")),
      .labels = parse_settings(given.all("--label"), "--label"),
      .on_progress =
          [bar = ProgressBar()](const Progress& progress) mutable {
            if (interrupted != 0) {
              throw Error("interrupted");
            }
            bar(progress);
          },
      .source = read_source(given),
      .shard = Shard::parse(given.text("--shard", "1/1")),
      .resume = given.has("--resume"),
      .allow_mixed = given.has("--allow-mixed"),
      .expected = read_expectations(given),
      .budget = given.positive_number("--budget"),
      .repeat = static_cast<int>(given.integer("--repeat", 1, most_repeats).value_or(1))};
  const Target target = load_target(given.text("--target"));
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  // A limit on the size of files is then an error like a full disk, and no sudden death.
  std::signal(SIGXFSZ, SIG_IGN);
  const SweepOutcome outcome = sweep(target, options);
  if (outcome.was_finished) {
    fmt::print(stderr, "opsweep: {} was already finished, so no case ran\n",
               outcome.folder.string());
  }
  return present(outcome.folder, outcome.failed);
}

const bool registered = commands().add({
    {"run",
     {"Sweep a target's limits on a device",
      target_argument() + selection_arguments() + device_arguments() +
          Arguments{
              {"--out", "The run's folder (default: a new one under runs/)"},
              {"--jobs", "Worker processes (default: one for each core)"},
              {"--budget", "Minutes for the whole run, which takes the most telling cases first"},
              {"--repeat", "Run each case this many times, and fail those that are flaky"},
              {"--resume", "Finish the run that --out holds", Takes::nothing},
              {"--shard", "Run only this part of the cases, as I/N, counting from 1"},
              {"--label", "A label to record with the run, as KEY=VALUE", Takes::many},
              {"--reference", "Another device, which supplies the expected values"}} +
          require_argument() + allow_mixed_argument() + expectation_arguments(),
      run_sweep}},
});

}  // namespace
}  // namespace opsweep
