#pragma once

#include "conformance/cases/cutting/cut_case.h"

namespace opsweep {

/// Reads a pinned model, gives it the target's formats as `simulate` does, and runs it once on the
/// references. The process keeps the last one, so its forked workers have it too. Throws InputError
/// if a file has changed, or if the model or an option is wrong.
std::shared_ptr<const CutModel> load_cut_model(const Target& target, const ModelSource& source,
                                               uint64_t seed);

}  // namespace opsweep
