#pragma once

#include "vectors/owner/evidence.h"

namespace opsweep {

/// Writes what the owner of a stack needs to see a failure: the model, the tensors, `failure.json`,
/// a report and, for a built-in adapter, a script that uses the stack and nothing of opsweep.
void write_owner_folder(const std::filesystem::path& folder, const Evidence& evidence,
                        const Target& target, const SweepOptions& options);

}  // namespace opsweep
