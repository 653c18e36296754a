#include "devices/device.h"

#include "devices/paired_device.h"

namespace opsweep {

Registry<DeviceKind>& device_kinds() {
  static Registry<DeviceKind> registry;
  return registry;
}

const DeviceKind& kind_of(const DeviceChoice& choice) {
  if (choice.unlisted) {
    return *choice.unlisted;
  }
  const DeviceKind* kind = device_kinds().find(choice.kind());
  if (kind == nullptr) {
    const std::vector<std::string> names = device_kinds().names();
    throw InputError("unknown device '{}' (known: {}){}", choice.kind(), fmt::join(names, ", "),
                     suggestion(choice.kind(), names));
  }
  return *kind;
}

std::unique_ptr<Device> open_device(const DeviceChoice& choice, const Target& target) {
  if (choice.reference.empty()) {
    return kind_of(choice).open(choice, target);
  }
  const DeviceChoice reference{choice.reference};
  return pair_with_reference(kind_of(choice).open(choice, target),
                             kind_of(reference).open(reference, target));
}

}  // namespace opsweep
