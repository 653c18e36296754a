#pragma once

#include "devices/device.h"
#include "vectors/manifest.h"

namespace opsweep {

/// What a lab machine or a bench left in a case's folder: actual_N in any form, and perhaps
/// result.json. `described` is the folder's case.json. What cannot be read is an unreadable
/// outcome.
Outcome read_lab_outputs(const std::filesystem::path& folder, const Manifest& manifest,
                         const Json& described, const Case& test);

}  // namespace opsweep
