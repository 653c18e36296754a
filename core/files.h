#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace opsweep {

/// Throws InputError with the system's reason if the file cannot be read.
std::string read_file(const std::filesystem::path& path);

/// Replaces the file in one step, so that a reader never sees half of it.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace opsweep
