#include "conformance/runs/task_spool.h"

#include <cstring>

namespace opsweep {

TaskSpool::TaskSpool(std::filesystem::path folder) : folder_(std::move(folder)) {
  const std::filesystem::path path = folder_ / ".tasks";
  file_.open(path, std::ios::in | std::ios::out | std::ios::trunc | std::ios::binary);
  std::filesystem::remove(path);
}

void TaskSpool::add(const Task& task) {
  file_ << (task.huge ? '!' : ' ') << task.text << '\n';
  starts_.push_back(starts_.back() + std::ssize(task.text) + 2);
}

void TaskSpool::flush() {
  if (!file_.flush()) {
    throw Error("cannot write in {}: {}", folder_.string(), std::strerror(errno));
  }
}

Task TaskSpool::at(size_t number) {
  if (position_ != number) {
    file_.seekg(starts_.at(number));
  }
  position_ = number + 1;
  std::string line;
  if (!std::getline(file_, line)) {
    throw Error("cannot read the cases back from {}", folder_.string());
  }
  return {number, line.substr(1), line[0] == '!'};
}

}  // namespace opsweep
