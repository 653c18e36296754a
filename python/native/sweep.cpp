#include "conformance/run/sweep.h"

#include "bindings.h"
#include "reports/progress_bar.h"
#include "reports/reports.h"

namespace opsweep {
namespace {

std::filesystem::path run_sweep(const std::string& target, const Selection& selection,
                                const py::kwargs& given) {
  const SweepOptions options{
      .selection = selection,
      .device = {given["device"].cast<std::string>(), given["settings"].cast<Settings>(),
                 given["fault"].cast<std::string>()},
      .out = given["out"].cast<std::string>(),
      .jobs = given["jobs"].cast<std::optional<int>>(),
      .timeout = given["timeout"].cast<std::optional<double>>(),
      .required = Requirements::parse(given["require"].cast<std::vector<std::string>>()),
      .labels = given["labels"].cast<Settings>(),
      .on_progress = [bar = ProgressBar(),
                      shown = given["progress"].cast<bool>()](const Progress& progress) mutable {
        if (PyErr_CheckSignals() != 0) {
          throw py::error_already_set();
        }
        if (shown) {
          bar(progress);
        }
      }};
  const SweepOutcome outcome = sweep(load_target(target), options);
  write_reports(outcome.folder);
  return outcome.folder;
}

const bool registered =
    bindings().add({{"sweep", [](py::module_& module) { module.def("sweep", run_sweep); }}});

}  // namespace
}  // namespace opsweep
