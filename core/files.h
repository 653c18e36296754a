#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "core/error.h"

namespace opsweep {

/// Throws InputError with the system's reason if the file cannot be read.
std::string read_file(const std::filesystem::path& path);

/// Adds the file's name to any `Failure` that `work` throws.
template <class Failure = InputError, class Work>
auto naming_file(const std::filesystem::path& path, Work work) {
  try {
    return work();
  } catch (const Failure& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

/// Gives a file's bytes to `parse`, whose failures then name the file.
template <class Failure = InputError, class Parse>
auto parse_file(const std::filesystem::path& path, Parse parse) {
  const std::string bytes = read_file(path);
  return naming_file<Failure>(path, [&] { return parse(bytes); });
}

/// Replaces the file in one step, so that a reader never sees half of it.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace opsweep
