#pragma once

#include <filesystem>
#include <functional>

#include <nlohmann/json.hpp>

#include "conformance/json.h"

namespace opsweep {

/// A finished run's folder.
struct StoredRun {
  std::filesystem::path folder;
  Json summary;

  explicit StoredRun(const std::filesystem::path& path);

  /// Reads results.jsonl a line at a time.
  void for_each_result(const std::function<void(const Json&)>& visit) const;
};

/// A field that is a string or null, as text.
std::string text_of(const Json& field);

}  // namespace opsweep
