#pragma once

// Which worker gets which case differs from one run to the next, so it is kept apart from the
// results: a run's workers/ holds a file for each, with the ids that it gave its device, in order.

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <vector>

namespace opsweep {

class HistoryWriter {
 public:
  /// It writes nothing if the run has no folder.
  explicit HistoryWriter(std::filesystem::path run) : run_(std::move(run)) {}

  /// Call it before the device gets the case, which may be the worker's last.
  void add(const std::string& id);

 private:
  std::filesystem::path run_;
  std::ofstream file_;
};

/// The cases that the same copy of the device had before this one. Nothing if the run has no
/// record.
std::optional<std::vector<std::string>> cases_before(const std::filesystem::path& run,
                                                     const std::string& id);

void copy_worker_histories(const std::filesystem::path& run, const std::filesystem::path& merged);

}  // namespace opsweep
