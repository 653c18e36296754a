#pragma once

#include <filesystem>
#include <fstream>
#include <functional>
#include <optional>
#include <vector>

#include "conformance/runs/summary.h"

namespace opsweep {

/// Reads run.json, which a run writes before its first case. Throws InputError if it is damaged or
/// of a later format.
RunDescription read_run_description(const std::filesystem::path& folder);
void save_run_description(const std::filesystem::path& folder, const RunDescription& description);

/// Reads summary.json, and nothing else.
Summary read_summary(const std::filesystem::path& folder);

/// A finished run's folder. Whatever is missing or damaged in it throws InputError.
struct StoredRun {
  std::filesystem::path folder;
  Summary summary;

  /// Refuses a run whose results.jsonl has lost or gained lines.
  explicit StoredRun(const std::filesystem::path& path);
  StoredRun(std::filesystem::path path, Summary unsaved_summary);

  int64_t cases() const { return summary.counts.total(); }

  /// These read results.jsonl a line at a time.
  void for_each_result(const std::function<void(const Result&)>& visit) const;
  void for_each_failure(const std::function<void(const Result&)>& visit) const;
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
    Result result;
  };
  std::optional<Entry> find(const std::string& id);

 private:
  std::string line_at(int64_t offset);

  std::ifstream file_;
  /// Sorted by the id's hash.
  std::vector<std::pair<uint64_t, int64_t>> offsets_;
};

}  // namespace opsweep
