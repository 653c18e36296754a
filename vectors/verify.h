#pragma once

#include "conformance/runs/sweep.h"

namespace opsweep {

/// Judges the outputs that lie in a folder of vectors, and writes a normal run. The cases come from
/// the folder, not from the generator, so any later version judges the same ones. A `target` takes
/// the place of the one that they were exported with.
SweepOutcome verify_vectors(const std::filesystem::path& folder, SweepOptions options,
                            const std::string& target = {});

}  // namespace opsweep
