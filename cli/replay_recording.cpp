#include "core/files.h"
#include "devices/hosted_model.h"
#include "replay.h"
#include "reports/trace.h"
#include "reports/waveform.h"

namespace opsweep {

// In this process, since a worker hands back only a result.
void record_replayed(const Replay& replay, const CaseSpec& spec) {
  const Given& given = replay.given;
  const Target& target = replay.target;
  const SweepOptions& options = replay.options;
  DeviceChoice choice = options.device;
  choice.reference.clear();
  const bool dumps_itself = given.has("--vcd") && kind_of(choice).writes_waveform;
  if (dumps_itself) {
    choice.settings["vcd"] = given.text("--vcd");
  }
  const std::unique_ptr<Device> device = open_device(choice, target);
  HostedModel& model = *device->model();  // the kind models hardware
  model.join({.seed = options.selection.seed});
  std::vector<sim::Activity> jobs;
  if (!spec.placement_only) {
    model.run(build_case(target, spec, options.selection.seed), jobs);
  }
  if (jobs.empty()) {
    throw InputError("{} gives the accelerator no work, so there is nothing to record", spec.id);
  }
  if (given.has("--trace")) {
    write_file(given.text("--trace"), perfetto_trace(jobs, model.ratings(), choice.name));
  }
  if (given.has("--vcd") && !dumps_itself) {
    write_file(given.text("--vcd"), value_change_dump(jobs, model.ratings()));
  }
}

}  // namespace opsweep
