#pragma once

#include <functional>
#include <stdexcept>
#include <string>

namespace opsweep {

int available_cores();

/// Lets a task mark the part of its work that may crash or hang without ending the run.
class Guard {
 public:
  explicit Guard(int socket) : socket_(socket) {}

  /// `note` comes back with a loss.
  void enter(double timeout_seconds, const std::string& note) const;
  void leave() const;

 private:
  int socket_;
};

/// A worker died or hung inside its guard.
struct Loss {
  bool timed_out;
  std::string note;
  /// The cause, and the end of what the worker printed.
  std::string message;
};

/// A task failed outside its guard, which is a bug of ours and not the device's.
struct TaskFailure : std::runtime_error {
  TaskFailure(size_t task, const std::string& message) : runtime_error(message), index(task) {}
  size_t index;
};

/// Runs numbered tasks in forked worker processes, and replaces the workers that are lost.
struct WorkerPool {
  using Task = std::function<std::string(size_t index, const Guard& guard)>;

  int jobs = 1;
  /// Runs once in each worker. An exception from it ends the run.
  std::function<Task()> start;
  std::function<void(size_t index, std::string result)> on_result;
  std::function<void(size_t index, const Loss& loss)> on_loss;
  /// Called several times a second. It may throw to end the run.
  std::function<void()> on_tick;

  /// Throws if a worker fails outside its guard, or if 25 tasks in a row are lost.
  void run(size_t tasks) const;
};

}  // namespace opsweep
