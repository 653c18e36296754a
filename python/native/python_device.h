#pragma once

#include "bindings.h"
#include "devices/device.h"

namespace opsweep {

/// A device's name, None for the target's own, or a subclass of opsweep.Device. A class is built
/// in the worker, which must be a fork of this interpreter.
DeviceChoice to_device_choice(const py::handle& device);

}  // namespace opsweep
