#pragma once

#include "devices/device.h"

namespace opsweep {

/// A device whose outcomes carry what `reference` computes for the same case as their expected
/// values. A case that the device ran and the reference will not is skipped.
std::unique_ptr<Device> pair_with_reference(std::unique_ptr<Device> device,
                                            std::unique_ptr<Device> reference);

}  // namespace opsweep
