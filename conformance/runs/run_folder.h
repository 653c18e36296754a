#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "conformance/runs/channel.h"

namespace opsweep {

/// A folder that this process alone may write a run into. If the run gets no result, the folder is
/// left as it was found.
class RunFolder {
 public:
  /// Throws InputError if it is in use, or holds a run that is not to be resumed.
  /// Without a path, it is a new folder under runs/ that is named for the target and the time.
  RunFolder(const std::filesystem::path& path, bool resume, const std::string& target = {});
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  const std::filesystem::path& path() const { return path_; }
  bool held_a_run() const { return held_a_run_; }

  void drop_torn_line();
  /// Adds a line to results.jsonl, and returns where it begins.
  int64_t append(const std::string& line);
  /// Makes results.jsonl the lines that begin at these offsets, in this order.
  void arrange(const std::vector<int64_t>& offsets);

 private:
  std::filesystem::path path_;
  bool made_;
  bool held_a_run_ = false;
  std::optional<FileDescriptor> lock_;
  std::optional<FileDescriptor> results_;
  int64_t size_ = 0;
};

}  // namespace opsweep
