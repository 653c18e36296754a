#pragma once

#include <filesystem>
#include <fstream>

#include "conformance/runs/worker_pool.h"

namespace opsweep {

/// A run's tasks, which wait in a file that has no name. They are numbered as they are added.
class TaskSpool {
 public:
  explicit TaskSpool(std::filesystem::path folder);

  void add(const Task& task);
  /// Throws if the disk is full.
  void flush();
  Task at(size_t number);
  size_t size() const { return starts_.size() - 1; }

 private:
  std::filesystem::path folder_;
  std::fstream file_;
  /// Where each line begins, and where the last one ends.
  std::vector<int64_t> starts_{0};
  /// The task at which the file is positioned for reading, if any.
  std::optional<size_t> position_;
};

}  // namespace opsweep
