// One thread polls each worker's socket and output. A worker tells the pool when it enters and
// leaves its guard, with a deadline. If it dies or passes that inside the guard, its task is a loss
// and a new worker takes its place; outside the guard the fault is ours, and ends the run.
//
// Where the device is behind a link, an end without an answer may be the link's doing, and so may a
// silence. The other workers then finish or lose their tasks and are dismissed, since their links
// are as doubtful. One new worker runs the interrupted tasks again, one at a time, so that a task
// that takes a board down is blamed and those that ran beside it are not.

#include "conformance/runs/worker_pool.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <memory>
#include <mutex>
#include <utility>

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "conformance/runs/output_tail.h"
#include "core/error.h"

namespace opsweep {
namespace {

using Clock = std::chrono::steady_clock;

enum Kind : char {
  ready,
  assigned,
  entered,
  left,
  done,
  closed,
  bad_input,
  failed,
  hung,
  link_lost
};

constexpr int most_losses_in_a_row = 25;
constexpr int seconds_to_close = 5;
/// A link may drop this often, and once more for so many answers. Beyond that, a driver that leaks
/// or wedges is likelier than bad luck, and starting it afresh would hide the fault.
constexpr int64_t drops_by_chance = 5;
constexpr int64_t answers_for_a_drop = 2000;

/// The text of a message that begins with a number and a space.
std::string after_number(const std::string& body) { return body.substr(body.find(' ') + 1); }

/// Has the worker's whole process group killed when the runner dies, however that dies. SIGKILL as
/// the death signal would end the worker alone, and leave a hung device's program behind.
void end_group_with(pid_t runner) {
  const int death_signal = SIGRTMAX - 1;  // No runtime is known to claim this one.
  std::signal(death_signal, [](int) { kill(0, SIGKILL); });
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, death_signal);
  pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
  prctl(PR_SET_PDEATHSIG, death_signal);
  if (getppid() != runner) {
    _exit(1);
  }
}

[[noreturn]] void serve(const PoolOptions& options, bool replaces_lost_worker, int socket) {
  try {
    {
      const Service service = options.start(replaces_lost_worker);
      send_message(socket, {ready, fmt::format("{} {} {}", service.max_copies.value_or(0),
                                               service.model_format, service.description)});
      for (auto next = receive_message(socket); next && next->kind == assigned;
           next = receive_message(socket)) {
        send_message(socket, {done, service.run(next->body, Guard(socket))});
      }
      if (service.close) {
        service.close();
      }
    }
    send_message(socket, {closed});
    _exit(0);
  } catch (const InputError& error) {
    send_message(socket, {bad_input, error.what()});
  } catch (const LinkLost& error) {
    send_message(socket, {link_lost, error.what()});
  } catch (const Hang& error) {
    send_message(socket, {hung, error.what()});
  } catch (const std::exception& error) {
    send_message(socket, {failed, error.what()});
  } catch (...) {
    send_message(socket, {failed, "an unknown exception"});
  }
  _exit(1);
}

/// From the body of a `ready` message: "COPIES FORMAT DESCRIPTION".
Service announced_service(const std::string& body) {
  const int copies = std::stoi(body);
  const std::string rest = after_number(body);
  const size_t space = rest.find(' ');
  return {.max_copies = copies > 0 ? std::optional(copies) : std::nullopt,
          .description = rest.substr(space + 1),
          .model_format = rest.substr(0, space)};
}

}  // namespace

/// A forked process, with the end of its output kept.
class WorkerPool::Worker {
 public:
  Worker(const PoolOptions& options, bool replaces_lost_worker)
      : deadline(after(options.start_timeout_seconds)) {
    // Another thread's worker must not inherit the far end, or this one's death would go unseen.
    static std::mutex forking;
    std::unique_lock lock(forking);
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    socket_.emplace(ends[0]);
    const FileDescriptor far_end(ends[1]);
    const pid_t runner = getpid();
    std::fflush(nullptr);
    process_ = options.fork ? options.fork() : fork();
    if (process_ < 0) {
      throw Error("cannot start a worker: {}", std::strerror(errno));
    }
    if (process_ == 0) {
      lock.unlock();
      socket_.reset();
      // A group of its own keeps Ctrl-C from looking like a crash, and lets us end its children.
      if (setpgid(0, 0) != 0) {
        _exit(1);
      }
      end_group_with(runner);
      std::signal(SIGINT, SIG_DFL);
      std::signal(SIGTERM, SIG_DFL);
      dup2(output.write_end(), STDOUT_FILENO);
      dup2(output.write_end(), STDERR_FILENO);
      serve(options, replaces_lost_worker, far_end.get());
    }
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { end(); }

  int socket() const { return socket_.value().get(); }

  void assign(Task task) {
    output.take();
    send_message(socket(), {assigned, task.text});
    current = std::move(task);
  }

  /// Returns how the process ended.
  std::string end() {
    int status = 0;
    if (process_ > 0) {
      kill(-process_, SIGKILL);
      kill(process_, SIGKILL);
      waitpid(std::exchange(process_, 0), &status, 0);
    }
    return WIFSIGNALED(status) ? fmt::format("ended by signal {} ({})", WTERMSIG(status),
                                             strsignal(WTERMSIG(status)))
                               : fmt::format("exited with status {}", WEXITSTATUS(status));
  }

  std::string with_output(const std::string& cause) {
    const std::string tail = output.take();
    return tail.empty() ? cause : cause + "\n" + tail;
  }

  bool started = false;
  std::optional<Task> current;
  /// Set while the worker starts, and while it is inside its guard.
  std::optional<Clock::time_point> deadline;
  std::string note;
  OutputTail output;

 private:
  std::optional<FileDescriptor> socket_;
  pid_t process_ = 0;
};

WorkerPool::WorkerPool(PoolOptions options) : options_(std::move(options)) {}

WorkerPool::~WorkerPool() {
  try {
    for (const std::string& error : close()) {
      fmt::print(stderr, "opsweep: the device did not close cleanly: {}\n", error);
    }
  } catch (const std::exception&) {
    workers_.clear();  // kills those that could not be asked to leave
  }
}

std::vector<std::string> WorkerPool::close() {
  for (const auto& worker : workers_) {
    worker->output.take();
    send_message(worker->socket(), {done});
  }
  std::vector<std::string> errors;
  const auto let_go = [&](std::unique_ptr<Worker>& worker, const std::string& error) {
    if (worker->started && !error.empty()) {
      errors.push_back(worker->with_output(error));
    }
    worker.reset();
  };
  const Clock::time_point until = after(seconds_to_close);
  while (!workers_.empty()) {
    const std::vector<bool> spoke = listen();
    for (size_t i = 0; i < workers_.size(); ++i) {
      std::unique_ptr<Worker>& worker = workers_[i];
      if (!spoke[i]) {
        if (Clock::now() > until) {
          let_go(worker, fmt::format("it was killed after {} seconds", seconds_to_close));
        }
      } else if (const std::optional<Message> message = receive_message(worker->socket());
                 !message) {
        let_go(worker, "the worker " + worker->end());
      } else if (message->kind != ready) {
        let_go(worker, message->kind == closed ? "" : message->body);
      }
    }
    std::erase(workers_, nullptr);
  }
  return errors;
}

std::vector<bool> WorkerPool::listen() {
  std::vector<pollfd> events;
  for (const auto& worker : workers_) {
    events.push_back({worker->socket(), POLLIN, 0});
    events.push_back({worker->output.read_end(), POLLIN, 0});
  }
  poll(events.data(), events.size(), 50);
  std::vector<bool> spoke;
  for (size_t i = 0; i < workers_.size(); ++i) {
    spoke.push_back(events[2 * i].revents != 0);
    if (events[2 * i + 1].revents != 0) {
      workers_[i]->output.drain();
    }
  }
  return spoke;
}

void WorkerPool::run(const TaskStream& tasks) {
  try {
    dispatch(tasks);
  } catch (...) {
    is_rerunning_ = false;
    std::erase_if(workers_, [](const auto& worker) {
      return !worker || !worker->started || worker->current;
    });
    for (const auto& [task, loss] : std::exchange(interrupted_, {})) {
      tasks.on_interruption(task, loss);
    }
    throw;
  }
}

void WorkerPool::dispatch(const TaskStream& tasks) {
  waiting_ = tasks.next();
  feed(tasks);
  while (waiting_ || is_busy() || !interrupted_.empty()) {
    const std::vector<bool> spoke = listen();
    for (size_t i = 0; i < workers_.size(); ++i) {
      if (spoke[i]) {
        hear(workers_[i], tasks);
      } else if (workers_[i]->deadline && Clock::now() > *workers_[i]->deadline) {
        lose(workers_[i], tasks, Ending::silence, "no answer in time");
      }
    }
    std::erase(workers_, nullptr);
    feed(tasks);
    options_.on_tick();
  }
}

bool WorkerPool::is_busy() const {
  return std::ranges::any_of(workers_, [](auto& one) { return one->current.has_value(); });
}

void WorkerPool::feed(const TaskStream& tasks) {
  if (!interrupted_.empty()) {
    feed_interrupted();
    return;
  }
  const auto has_huge_task = [](auto& one) { return one->current && one->current->huge; };
  for (const auto& worker : workers_) {
    if (!waiting_ || (waiting_->huge && std::ranges::any_of(workers_, has_huge_task))) {
      return;
    }
    if (worker->started && !worker->current) {
      worker->assign(std::move(*waiting_));
      waiting_ = tasks.next();
    }
  }
  if (waiting_) {
    start_workers(service_ ? std::min(options_.jobs, service_->max_copies.value_or(options_.jobs))
                           : 1);
  }
}

void WorkerPool::feed_interrupted() {
  if (is_busy()) {
    return;
  }
  if (!std::exchange(is_rerunning_, true)) {
    close();
  }
  start_workers(1);
  if (!workers_.empty() && workers_.front()->started) {
    workers_.front()->assign(interrupted_.front().task);
  }
}

void WorkerPool::start_workers(int wanted) {
  Outage& outage = options_.outage;
  const auto must_wait = [&] {
    const bool is_trying = std::ranges::any_of(workers_, [](auto& one) { return !one->started; });
    return outage.is_going_on() && (is_trying || !outage.may_try());
  };
  while (std::ssize(workers_) < wanted && !must_wait()) {
    outage.start_tried();
    workers_.push_back(std::make_unique<Worker>(options_, unreplaced_losses_ > 0));
    unreplaced_losses_ = std::max(unreplaced_losses_ - 1, 0);
  }
}

void WorkerPool::hear(std::unique_ptr<Worker>& worker, const TaskStream& tasks) {
  const std::optional<Message> message = receive_message(worker->socket());
  if (!message) {
    lose(worker, tasks, Ending::crash, "the worker " + worker->end());
  } else if (message->kind == ready) {
    worker->started = true;
    worker->deadline.reset();
    options_.outage.start_succeeded();
    const Service service = announced_service(message->body);
    service_ = service_.value_or(service);
    if (options_.on_ready) {
      options_.on_ready(service.description);
    }
  } else if (message->kind == entered) {
    worker->deadline = after(std::stod(message->body));
    worker->note = after_number(message->body);
  } else if (message->kind == left) {
    worker->deadline.reset();
  } else if (message->kind == done) {
    deliver(*worker, tasks, message->body);
  } else if (message->kind == bad_input && !worker->started) {
    throw InputError("{}", message->body);
  } else if (message->kind == link_lost) {
    lose(worker, tasks, Ending::dropped_link, message->body);
  } else {
    lose(worker, tasks, message->kind == hung ? Ending::silence : Ending::crash, message->body);
  }
}

void WorkerPool::deliver(Worker& worker, const TaskStream& tasks, const std::string& result) {
  losses_in_a_row_ = 0;
  ++answers_;
  const Task task = std::exchange(worker.current, std::nullopt).value();
  if (is_rerunning_) {
    tasks.on_interruption(task, take_interrupted());
  }
  tasks.on_result(task, result);
}

Loss WorkerPool::take_interrupted() {
  Loss loss = std::move(interrupted_.front().loss);
  interrupted_.pop_front();
  is_rerunning_ = !interrupted_.empty();
  return loss;
}

bool WorkerPool::drops_too_often() const {
  return unexplained_drops_ >= drops_by_chance + answers_ / answers_for_a_drop;
}

void WorkerPool::lose(std::unique_ptr<Worker>& worker, const TaskStream& tasks, Ending ending,
                      const std::string& cause) {
  const std::unique_ptr<Worker> lost = std::move(worker);
  Loss loss{ending == Ending::silence, lost->note, lost->with_output(cause)};
  lost->end();
  ++unreplaced_losses_;
  if (!lost->started) {
    const auto runs = [](auto& other) { return other && other->started; };
    options_.outage.start_failed(loss.message, std::ranges::any_of(workers_, runs));
    return;
  }
  if (!lost->current) {
    return;
  }
  if (!lost->deadline) {
    throw TaskFailure(*lost->current, loss.message);
  }
  if (is_rerunning_) {
    take_interrupted();
    unexplained_drops_ = std::max<int64_t>(unexplained_drops_ - 1, 0);
  } else if (ending != Ending::crash && options_.outage.is_tolerated()) {
    const bool is_new_drop = interrupted_.empty();
    if (!is_new_drop || !drops_too_often()) {
      unexplained_drops_ += is_new_drop ? 1 : 0;
      interrupted_.push_back({*lost->current, loss});
      return;
    }
    loss.message += "\nIt got no second run, since the link has dropped too often for chance.";
  }
  tasks.on_loss(*lost->current, loss);
  if (!lost->current->is_continuation && ++losses_in_a_row_ >= most_losses_in_a_row) {
    throw Error("the device was lost on {} cases in a row; the last: {}", most_losses_in_a_row,
                loss.message);
  }
}

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void Guard::enter(double timeout_seconds, const std::string& note) const {
  send_message(socket_, {entered, fmt::format("{} {}", timeout_seconds, note)});
}

void Guard::leave() const { send_message(socket_, {left}); }

}  // namespace opsweep
