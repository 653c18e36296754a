#include <csignal>

#include "arguments.h"
#include "conformance/run/sweep.h"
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
  const SweepOptions options{.selection = read_selection(given),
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
                             .resume = given.has("--resume")};
  const Expectations expected = read_expectations(given);
  const Target target = load_target(given.text("--target"));
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  // A limit on the size of files is then an error like a full disk, and no sudden death.
  std::signal(SIGXFSZ, SIG_IGN);
  return conclude(sweep(target, options).folder, expected);
}

const bool registered = commands().add({
    {"run",
     {"Sweep a target's limits on a device",
      target_argument() + selection_arguments() + device_arguments() +
          Arguments{{"--out", "The run's folder (default: a new one under runs/)"},
                    {"--jobs", "Worker processes (default: one for each core)"},
                    {"--resume", "Finish the run that --out holds", Takes::nothing},
                    {"--shard", "Run only this part of the cases, as I/N, counting from 1"},
                    {"--label", "A label to record with the run, as KEY=VALUE", Takes::many},
                    {"--require", "Any of limits, placement and exact", Takes::list},
                    {"--reference", "Another device, which supplies the expected values"}} +
          expectation_arguments(),
      run_sweep}},
});

}  // namespace
}  // namespace opsweep
