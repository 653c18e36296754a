#pragma once

#include <filesystem>

#include "core/tensor.h"

namespace opsweep {

bool is_npz(const std::filesystem::path& path);

/// The .npy files in a NumPy archive, by the names of their arrays. Throws InputError with the
/// cause.
std::map<std::string, std::string> read_npz(const std::filesystem::path& path);

}  // namespace opsweep
