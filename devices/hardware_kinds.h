#pragma once

#include "devices/hosted_model.h"

namespace opsweep {

/// As a kind's `open`, it says that the device is a model of hardware, though none of ours.
using OpenModel = std::unique_ptr<HostedModel> (*)(const DeviceChoice&, const Target&);

/// Whether its devices can run whole networks and trace their units. It opens none to find out.
inline bool models_hardware(const DeviceKind& kind) {
  return kind.built_in || kind.open.target<OpenModel>() != nullptr;
}

}  // namespace opsweep
