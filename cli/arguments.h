#pragma once

// Arguments that several commands take.

#include "command.h"
#include "conformance/cases/plan.h"
#include "conformance/runs/case_source.h"
#include "conformance/runs/expectations.h"
#include "core/json.h"
#include "devices/device.h"

namespace opsweep {

Arguments target_argument();
Arguments json_argument();
void print_json(const Json& json);

Arguments selection_arguments();
Selection read_selection(const Given& given);
CaseSource read_source(const Given& given);
Plan read_plan(const Given& given, const Target& target);

/// --baseline, --waivers and the threshold for cycles.
Arguments expectation_arguments();
Arguments cycle_threshold_argument();
Expectations read_expectations(const Given& given);
/// Writes a finished run's reports, prints its summary and gives its status.
ExitStatus present(const std::filesystem::path& folder, bool failed);

Arguments require_argument();
Arguments allow_mixed_argument();

Arguments device_arguments();
DeviceChoice read_device(const Given& given);

}  // namespace opsweep
