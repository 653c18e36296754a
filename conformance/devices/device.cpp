#include "conformance/devices/device.h"

namespace opsweep {

Registry<DeviceKind>& device_kinds() {
  static Registry<DeviceKind> registry;
  return registry;
}

const DeviceKind& kind_of(const DeviceChoice& choice) {
  const DeviceKind* kind = device_kinds().find(choice.kind());
  if (kind == nullptr) {
    const std::vector<std::string> names = device_kinds().names();
    throw InputError("unknown device '{}' (known: {}){}", choice.kind(), fmt::join(names, ", "),
                     suggestion(choice.kind(), names));
  }
  return *kind;
}

}  // namespace opsweep
