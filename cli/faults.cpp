#include <nlohmann/json.hpp>

#include "arguments.h"
#include "conformance/debugging/fault_hunt.h"
#include "reports/table.h"

namespace opsweep {
namespace {

ExitStatus run_faults(const Given& given) {
  SweepOptions options{.selection = read_selection(given),
                       .device = read_device(given),
                       .jobs = given.integer("--jobs", 1, 4096),
                       .timeout = given.positive_number("--timeout"),
                       .source = read_source(given)};
  options.selection.level = parse_level(given.text("--level", "nightly"));
  Json faults = Json::array();
  size_t caught = 0;
  hunt_faults(load_target(given.text("--target")), options, [&](const FaultFinding& fault) {
    caught += fault.caught_by.empty() ? 0 : 1;
    faults.push_back({{"name", fault.name},
                      {"description", fault.description},
                      {"caught_by", text_or_null(fault.caught_by)},
                      {"reason", text_or_null(name_of(fault.reason))}});
    if (!given.has("--json")) {
      fmt::print("{}: {}\n    {}\n", fault.name, fault.description,
                 fault.caught_by.empty()
                     ? "ESCAPED"
                     : fmt::format("{} in {}", name_of(fault.reason), printable(fault.caught_by)));
      std::fflush(stdout);
    }
  });
  if (given.has("--json")) {
    print_json({{"faults", faults}});
  } else {
    fmt::print("{} of {} faults were caught.\n", caught, faults.size());
  }
  return caught == faults.size() ? nothing_failed : something_failed;
}

const bool registered = commands().add({
    {"faults",
     {"Plant each known bug in the target's model, and see which case catches it (nightly level by "
      "default)",
      target_argument() + selection_arguments() + device_arguments() + json_argument() +
          Arguments{{"--jobs", "Worker processes (default: one for each core)"}},
      run_faults}},
});

}  // namespace
}  // namespace opsweep
