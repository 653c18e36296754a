#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/error.h"

namespace opsweep {

/// Throws InputError with the system's reason if the file cannot be read.
std::string read_file(const std::filesystem::path& path);

/// Gives a file's bytes to `parse`, and adds the file's name to any `Failure` that it throws.
template <class Failure = InputError, class Parse>
auto parse_file(const std::filesystem::path& path, Parse parse) {
  const std::string bytes = read_file(path);
  try {
    return parse(bytes);
  } catch (const Failure& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

/// Replaces the file in one step, so that a reader never sees half of it.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace opsweep
