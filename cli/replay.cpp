#include <sstream>

#include <nlohmann/json.hpp>

#include "arguments.h"
#include "conformance/debugging/shrink.h"
#include "conformance/runs/case_runner.h"
#include "conformance/runs/result_format.h"
#include "conformance/runs/review.h"
#include "core/digest.h"
#include "core/files.h"
#include "devices/hosted_model.h"
#include "reports/table.h"
#include "reports/trace.h"
#include "reports/waveform.h"
#include "vectors/export.h"

namespace opsweep {
namespace {

namespace fs = std::filesystem;
using Takes = Argument::Takes;

/// Another device starts afresh. The run's own keeps what is not given again.
SweepOptions with_device_given(SweepOptions options, const Given& given) {
  const DeviceChoice asked = read_device(given);
  if (given.has("--device")) {
    options.device = {.name = asked.name, .reference = options.device.reference};
    options.required.limits = false;
  }
  for (const auto& [key, value] : asked.settings) {
    options.device.settings[key] = value;
  }
  options.device.fault = given.text("--fault", options.device.fault);
  if (asked.reconnection.is_given()) {
    options.device.reconnection = asked.reconnection;
  }
  options.timeout = given.has("--timeout") ? given.positive_number("--timeout") : options.timeout;
  options.jobs = 1;
  return options;
}

void print_result(const Result& result) {
  fmt::print("{}\n  {}", printable(result.id), name_of(result.verdict));
  if (result.reason != Reason::none) {
    fmt::print(": {}", name_of(result.reason));
  }
  fmt::print("; documented {}, placed {}", documented_name(result.documented),
             result.placed ? placed_name(*result.placed) : "unknown");
  fmt::print("{}\n", result.cycles ? fmt::format("; {} cycles", *result.cycles) : "");
  std::istringstream lines(result.message);
  for (std::string line; std::getline(lines, line);) {
    fmt::print("  {}\n", printable(line));
  }
}

fs::path export_shrunk(const Given& given, const Target& target, const SweepOptions& options,
                       const CaseSpec& spec) {
  const fs::path stem =
      fs::path(given.text("run")) / "shrunk" / to_digest(hash_of(given.text("case")));
  fs::path out = given.text("--out", stem);
  for (int copy = 2; !given.has("--out") && fs::exists(out); ++copy) {
    out = fmt::format("{}-{}", stem.string(), copy);
  }
  export_vectors(target, {spec},
                 {.selection = options.selection,
                  .out = out,
                  .model = usual_model(target),
                  .tensors = {"npy"}});
  return out;
}

/// In this process, since a worker hands back only a result.
void record(const Given& given, const Target& target, const SweepOptions& options,
            const CaseSpec& spec) {
  DeviceChoice choice = options.device;
  choice.reference.clear();
  const bool dumps_itself = given.has("--vcd") && kind_of(choice).writes_waveform;
  if (dumps_itself) {
    choice.settings["vcd"] = given.text("--vcd");
  }
  const std::unique_ptr<Device> device = open_device(choice, target);
  HostedModel& model = *device->model();  // every built-in kind opens one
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

ExitStatus run_replay(const Given& given) {
  const RunDescription description = read_run_description(given.text("run"));
  const auto stored = ResultIndex(given.text("run")).find(given.text("case"));
  if (!stored) {
    throw InputError("{} has no result for the case '{}'", given.text("run"), given.text("case"));
  }
  const Target target = description.load_its_target();
  const SweepOptions options =
      with_defaults(target, with_device_given(description.options(), given));
  const bool records = given.has("--trace") || given.has("--vcd");
  if (records && !kind_of(options.device).built_in) {
    throw InputError("--trace and --vcd need a built-in model, not '{}'", options.device.name);
  }
  CaseSpec spec = case_of_result(target, options.selection, stored->result);
  const Result result = CaseRunner(target, options).run(spec);
  const bool same_bytes = result.digest == stored->result.digest;
  const bool as_text = !given.has("--json");
  Json answer = describe(result);
  answer["same_bytes"] = same_bytes;
  if (as_text) {
    print_result(result);
    fmt::print("{}", same_bytes ? "" : "The case's bytes differ from those in the run.\n");
    std::fflush(stdout);
  }
  if (given.has("--shrink") && result.failed()) {
    const Shrunk shrunk = shrink(target, options, spec, result);
    spec = shrunk.spec;
    const std::string folder =
        spec.placement_only ? "" : export_shrunk(given, target, options, spec).string();
    answer["shrunk"] = describe(shrunk.result);
    answer["shrunk"].update({{"cost", spec.cost}, {"folder", text_or_null(folder)}});
    if (as_text) {
      fmt::print("Shrunk in {} runs{} to\n", shrunk.runs,
                 spec.blanks.empty() ? "" : ", with the data that does not matter made zero,");
      print_result(shrunk.result);
      fmt::print("{}", folder.empty() ? "" : "Exported to " + folder + "\n");
    }
  }
  if (!as_text) {
    print_json(answer);
  }
  if (records) {
    record(given, target, options, spec);
  }
  return fails_run(standing_alone(result, options.required)) ? something_failed : nothing_failed;
}

const bool registered = commands().add({
    {"replay",
     {"Run one case of a run again",
      Arguments{{"run", "The run's folder", Takes::one, true},
                {"case", "The case's id", Takes::one, true},
                {"--shrink", "Reduce it to a smallest case that still fails", Takes::nothing},
                {"--out", "Where to export that (default: under the run's folder)"},
                {"--trace", "Write a Perfetto timeline to this file"},
                {"--vcd", "Write waveforms to this file"}} +
          device_arguments() + json_argument(),
      run_replay}},
});

}  // namespace
}  // namespace opsweep
