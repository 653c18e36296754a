#pragma once

// Arguments that several commands take.

#include "command.h"
#include "conformance/cases/plan.h"
#include "conformance/devices/device.h"
#include "conformance/json.h"

namespace opsweep {

Arguments target_argument();
Arguments json_argument();
void print_json(const Json& json);

Arguments selection_arguments();
Selection read_selection(const Given& given);

Arguments device_arguments();
DeviceChoice read_device(const Given& given);

}  // namespace opsweep
