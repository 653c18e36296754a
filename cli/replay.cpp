#include "replay.h"

#include <sstream>

#include <nlohmann/json.hpp>

#include "conformance/runs/case_runner.h"
#include "conformance/runs/graphs/cut_cases.h"
#include "conformance/runs/result_format.h"
#include "conformance/runs/review.h"
#include "devices/hardware_kinds.h"
#include "reports/table.h"

namespace opsweep {
namespace {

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
  options.repeat =
      static_cast<int>(given.integer("--repeat", 1, most_repeats).value_or(options.repeat));
  options.jobs = 1;
  return options;
}

/// The run's device may be named by relative paths, so it is started where it was then, if that
/// folder is still there. Returns the arguments, whose own paths keep their meaning.
Given enter_working_folder(const RunDescription& run, Given given) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  if (given.has("--device") || !fs::is_directory(run.working_folder, ignored) ||
      fs::equivalent(run.working_folder, ".", ignored)) {
    return given;
  }
  for (const char* name : {"run", "--out", "--trace", "--vcd"}) {
    if (!given.text(name).empty()) {
      given.values[name] = {fs::absolute(given.text(name))};
    }
  }
  fs::current_path(run.working_folder, ignored);
  return given;
}

ExitStatus run_replay(const Given& typed) {
  const RunDescription description = read_run_description(typed.text("run"));
  const Given given = enter_working_folder(description, typed);
  const std::string id = given.text("case");
  const auto stored = ResultIndex(given.text("run")).find(id_before_shrinking(id));
  if (!stored) {
    throw InputError("{} has no result for the case '{}'", given.text("run"), given.text("case"));
  }
  const Target target = description.load_its_target();
  if (!given.has("--device") && device_kinds().find(description.device.kind()) == nullptr) {
    throw InputError("opsweep cannot start {}, on which the run was made: name another --device",
                     description.device.name);
  }
  const SweepOptions options =
      with_defaults(target, with_device_given(description.options(), given));
  const bool records = given.has("--trace") || given.has("--vcd");
  if (records && !models_hardware(kind_of(options.device))) {
    throw InputError("--trace and --vcd need a built-in model or a plugin, not '{}'",
                     options.device.name);
  }
  CaseSpec spec = case_of_result(target, options.selection, stored->result);
  const bool is_stored = id == stored->result.id;
  if (!is_stored) {
    spec = shrunk_case_of(target, spec, id, options.selection.seed);
  }
  const Result result = CaseRunner(target, options).run(spec);
  const Replay replay{given, description, target, options, spec, stored->result, result};
  const bool same_bytes = result.digest == stored->result.digest;
  Json answer = describe(result);
  answer["same_bytes"] = same_bytes;
  if (replay.prints_text()) {
    print_result(result);
    fmt::print("{}", same_bytes || !is_stored || stored->result.is_left()
                         ? ""
                         : "The case's bytes differ from those in the run.\n");
    std::fflush(stdout);
  }
  const bool fails_after_others = is_stored && look_into_history(replay, answer);
  const CaseSpec smallest =
      given.has("--shrink") && result.failed() ? shrink_replayed(replay, answer) : spec;
  if (!replay.prints_text()) {
    print_json(answer);
  }
  if (records) {
    record_replayed(replay, smallest);
  }
  return fails_after_others || fails_run(standing_alone(result, options.required))
             ? something_failed
             : nothing_failed;
}

const bool registered = commands().add({
    {"replay",
     {"Run one case of a run again",
      Arguments{{"run", "The run's folder", Takes::one, true},
                {"case", "The case's id", Takes::one, true},
                {"--shrink", "Reduce it to a smallest case that still fails", Takes::nothing},
                {"--out", "Where to export that (default: under the run's folder)"},
                {"--repeat", "Run it this many times (default: as often as the run did)"},
                {"--bisect", "If it passes alone, find the earlier cases that made it fail",
                 Takes::nothing},
                {"--trace", "Write a Perfetto timeline to this file"},
                {"--vcd", "Write waveforms to this file"}} +
          device_arguments() + json_argument(),
      run_replay}},
});

}  // namespace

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

}  // namespace opsweep
