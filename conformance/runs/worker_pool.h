#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <sys/types.h>

#include "conformance/runs/outage.h"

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

struct Task {
  /// The caller's own, to tell its tasks apart.
  size_t number = 0;
  /// All that the worker gets.
  std::string text;
  /// It needs so much memory that no two such tasks may run at once.
  bool huge = false;
  /// It goes on with one that was lost, so its loss says nothing new about the device.
  bool is_continuation = false;
};

/// A task failed outside its guard, which is a bug of ours and not the device's.
struct TaskFailure : std::runtime_error {
  TaskFailure(Task failed, const std::string& message)
      : runtime_error(message), task(std::move(failed)) {}
  Task task;
};

/// What a worker offers once it has started.
struct Service {
  std::function<std::string(const std::string& task, const Guard& guard)> run;
  std::optional<int> max_copies;
  std::string description;
  /// Called when the worker is dismissed. It may throw.
  std::function<void()> close;
  std::string model_format;
};

struct PoolOptions {
  int jobs = 1;
  /// Runs once in each worker. An exception from it ends the run.
  std::function<Service(bool replaces_lost_worker)> start;
  double start_timeout_seconds = 0;
  std::function<pid_t()> fork;
  /// Called several times a second. It may throw to end the run.
  std::function<void()> on_tick;
  /// If set, called with each worker's description before its first task. It may throw likewise.
  std::function<void(const std::string&)> on_ready;
  Outage outage;
};

struct TaskStream {
  std::function<std::optional<Task>()> next;
  std::function<void(const Task&, const std::string& result)> on_result;
  std::function<void(const Task&, const Loss&)> on_loss;
  /// For a task whose link dropped: called before the result of its second run, or when the run
  /// ends without one.
  std::function<void(const Task&, const Loss&)> on_interruption = [](auto&, auto&) {};
};

/// Runs tasks in forked worker processes, and replaces the workers that are lost. The first worker
/// starts alone, to say how many there may be.
class WorkerPool {
 public:
  explicit WorkerPool(PoolOptions options);
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  /// Closes, and prints what went wrong in that.
  ~WorkerPool();

  /// Returns once every task is answered, and keeps the workers for the next call. Throws if a
  /// worker cannot start or fails outside its guard, or if 25 tasks in a row are lost.
  void run(const TaskStream& tasks);

  /// Dismisses the workers, and returns what went wrong as they closed their services.
  std::vector<std::string> close();

  /// What the first worker said. Its functions are empty.
  const std::optional<Service>& service() const { return service_; }

 private:
  class Worker;
  enum class Ending { crash, silence, dropped_link };
  struct Interrupted {
    Task task;
    Loss loss;
  };

  /// Waits a moment for any worker to speak, and takes in what they print. Returns which spoke.
  std::vector<bool> listen();
  void dispatch(const TaskStream& tasks);
  bool is_busy() const;
  void feed(const TaskStream& tasks);
  void feed_interrupted();
  void start_workers(int wanted);
  void deliver(Worker& worker, const TaskStream& tasks, const std::string& result);
  void hear(std::unique_ptr<Worker>& worker, const TaskStream& tasks);
  /// The first of them has had its second run. Returns how its first one ended.
  Loss take_interrupted();
  /// Whether one more drop of the link would be too many to put down to chance.
  bool drops_too_often() const;
  void lose(std::unique_ptr<Worker>& worker, const TaskStream& tasks, Ending ending,
            const std::string& cause);

  PoolOptions options_;
  std::optional<Service> service_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::optional<Task> waiting_;
  std::deque<Interrupted> interrupted_;
  /// The workers that shared the dropped link are gone, and a new one is taking its tasks.
  bool is_rerunning_ = false;
  int unreplaced_losses_ = 0;
  int losses_in_a_row_ = 0;
  int64_t answers_ = 0;
  /// The drops of the link for which no task was blamed.
  int64_t unexplained_drops_ = 0;
};

}  // namespace opsweep
