#pragma once

#include <filesystem>

#include "core/tensor.h"

namespace opsweep {

bool is_npz(const std::filesystem::path& path);

/// The arrays of a NumPy archive, by name. Throws InputError with the cause.
std::map<std::string, Tensor> read_npz(const std::filesystem::path& path);

}  // namespace opsweep
