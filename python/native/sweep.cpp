#include "conformance/run/sweep.h"

#include "python_device.h"
#include "reports/progress_bar.h"
#include "reports/reports.h"

namespace opsweep {
namespace {

std::filesystem::path run_sweep(const std::string& target, const Selection& selection,
                                const py::kwargs& given) {
  DeviceChoice device = to_device_choice(given["device"]);
  device.settings = given["settings"].cast<Settings>();
  device.fault = given["fault"].cast<std::string>();
  device.reference = given["reference"].cast<std::string>();
  const SweepOptions options{
      .selection = selection,
      .device = device,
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
