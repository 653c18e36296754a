#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <vector>

#include <nlohmann/json.hpp>

#include "core/json.h"

namespace opsweep {

/// The number of the layout of a run's folder.
constexpr int run_format = 1;

/// Reads run.json, which a run writes before its first case. Throws InputError if it is damaged or
/// of a later format.
Json read_run_description(const std::filesystem::path& folder);

/// Nothing unless the text is a whole result, with every field of the right type.
std::optional<Json> parse_result(std::string_view line);
/// Far quicker than parsing it.
bool is_failure_line(std::string_view line);

/// A finished run's folder. Whatever is missing or damaged in it throws InputError.
struct StoredRun {
  std::filesystem::path folder;
  Json summary;

  /// Refuses a run whose results.jsonl has lost or gained lines.
  explicit StoredRun(const std::filesystem::path& path);
  StoredRun(std::filesystem::path path, Json unsaved_summary);

  int64_t cases() const;

  /// These read results.jsonl a line at a time.
  void for_each_result(const std::function<void(const Json&)>& visit) const;
  void for_each_failure(const std::function<void(const Json&)>& visit) const;
  /// Writes summary.json.
  void save() const;
};

/// Finds the lines of a results.jsonl by their ids, in 16 bytes for each. It passes over lines that
/// are not results.
class ResultIndex {
 public:
  explicit ResultIndex(const std::filesystem::path& folder);

  struct Entry {
    int64_t offset;
    Json result;
  };
  std::optional<Entry> find(const std::string& id);

 private:
  std::string line_at(int64_t offset);

  std::ifstream file_;
  /// Sorted by the id's hash.
  std::vector<std::pair<uint64_t, int64_t>> offsets_;
};

/// A field that is a string or null, as text.
std::string text_of(const Json& field);
Json text_or_null(std::string_view text);

}  // namespace opsweep
