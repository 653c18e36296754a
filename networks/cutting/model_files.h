#pragma once

#include <optional>

#include "conformance/cases/cutting/model_source.h"

namespace opsweep {

/// The source with absolute paths, and the digest of everything that it reads. Throws InputError
/// for what cannot be read.
ModelSource pinned(ModelSource source);

/// The same, but nothing if no file is named. Throws InputError if only its options are given.
std::optional<ModelSource> pinned_if_given(ModelSource source);

/// Throws InputError, naming the file, unless each is still as it was pinned.
void require_unchanged(const ModelSource& source);

}  // namespace opsweep
