#include "conformance/run/worker_pool.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <memory>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "conformance/run/channel.h"
#include "core/error.h"

namespace opsweep {
namespace {

using Clock = std::chrono::steady_clock;

enum Kind : char { ready, task, entered, left, done, bad_input, failed, hung };

constexpr int most_losses_in_a_row = 25;

[[noreturn]] void serve(const WorkerPool& pool, int socket) {
  try {
    {
      const WorkerPool::Task run_task = pool.start();
      send_message(socket, {ready});
      for (auto next = receive_message(socket); next && next->kind == task;
           next = receive_message(socket)) {
        send_message(socket, {done, run_task(std::stoull(next->body), Guard(socket))});
      }
    }
    _exit(0);
  } catch (const InputError& error) {
    send_message(socket, {bad_input, error.what()});
  } catch (const Hang& error) {
    send_message(socket, {hung, error.what()});
  } catch (const std::exception& error) {
    send_message(socket, {failed, error.what()});
  } catch (...) {
    send_message(socket, {failed, "an unknown exception"});
  }
  _exit(1);
}

/// A forked process, with its output kept in a file.
class Worker {
 public:
  explicit Worker(const WorkerPool& pool) : log_(memfd_create("worker", MFD_CLOEXEC)) {
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
    socket_.emplace(ends[0]);
    const FileDescriptor far_end(ends[1]);
    fcntl(log_.get(), F_SETFL, O_APPEND);
    std::fflush(nullptr);
    process_ = fork();
    if (process_ < 0) {
      throw Error("cannot start a worker: {}", std::strerror(errno));
    }
    if (process_ == 0) {
      // A group of its own keeps Ctrl-C from looking like a crash, and lets us end its children.
      setpgid(0, 0);
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(log_.get(), STDOUT_FILENO);
      dup2(log_.get(), STDERR_FILENO);
      serve(pool, far_end.get());
    }
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { end(); }

  int socket() const { return socket_.value().get(); }

  void assign(size_t index) {
    current = index;
    if (ftruncate(log_.get(), 0) != 0) {
      throw Error("cannot clear a worker's log: {}", std::strerror(errno));
    }
    send_message(socket(), {task, std::to_string(index)});
  }

  /// Lets the worker close its device, for up to five seconds.
  void dismiss() const {
    send_message(socket(), {done});
    pollfd closed{socket(), POLLIN, 0};
    poll(&closed, 1, 5000);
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

  std::string with_output(const std::string& cause) const {
    std::string tail(4096, '\0');
    const off_t start = std::max<off_t>(lseek(log_.get(), 0, SEEK_END) - std::ssize(tail), 0);
    tail.resize(std::max<ssize_t>(pread(log_.get(), tail.data(), tail.size(), start), 0));
    return tail.empty() ? cause : cause + "\n" + tail;
  }

  std::optional<size_t> current;
  /// Set while the worker is inside its guard.
  std::optional<Clock::time_point> deadline;
  std::string note;

 private:
  FileDescriptor log_;
  std::optional<FileDescriptor> socket_;
  pid_t process_ = 0;
};

class Dispatcher {
 public:
  Dispatcher(const WorkerPool& pool, size_t tasks) : pool_(pool), tasks_(tasks) {
    while (workers_.size() < std::min<size_t>(pool.jobs, tasks)) {
      workers_.push_back(std::make_unique<Worker>(pool));
    }
  }

  void run() {
    while (!workers_.empty()) {
      std::vector<pollfd> sockets;
      for (const auto& worker : workers_) {
        sockets.push_back({worker->socket(), POLLIN, 0});
      }
      poll(sockets.data(), sockets.size(), 50);
      pool_.on_tick();
      for (size_t i = 0; i < workers_.size(); ++i) {
        if (sockets[i].revents != 0) {
          hear(workers_[i]);
        } else if (workers_[i]->deadline && Clock::now() > *workers_[i]->deadline) {
          lose(workers_[i], true, "no answer in time");
        }
      }
      std::erase(workers_, nullptr);
    }
  }

 private:
  void hear(std::unique_ptr<Worker>& worker) {
    const std::optional<Message> message = receive_message(worker->socket());
    if (!message) {
      lose(worker, false, "the worker " + worker->end());
    } else if (message->kind == entered) {
      const std::chrono::duration<double> timeout(std::stod(message->body));
      worker->deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout);
      worker->note = message->body.substr(message->body.find(' ') + 1);
    } else if (message->kind == left) {
      worker->deadline.reset();
    } else if (message->kind == ready || message->kind == done) {
      const std::optional<size_t> finished = worker->current;
      feed(worker);
      if (finished) {
        losses_in_a_row_ = 0;
        pool_.on_result(*finished, message->body);
      }
    } else if (message->kind == bad_input && !worker->current) {
      throw InputError("{}", message->body);
    } else {
      lose(worker, message->kind == hung, message->body);
    }
  }

  void feed(std::unique_ptr<Worker>& worker) {
    if (next_ < tasks_) {
      worker->assign(next_++);
    } else {
      worker->dismiss();
      worker.reset();
    }
  }

  void lose(std::unique_ptr<Worker>& worker, bool timed_out, const std::string& cause) {
    const std::string message = worker->with_output(cause);
    if (!worker->current) {
      throw Error("the device could not start: {}", message);
    }
    if (!worker->deadline) {
      throw TaskFailure(*worker->current, message);
    }
    pool_.on_loss(*worker->current, {timed_out, worker->note, message});
    if (++losses_in_a_row_ == most_losses_in_a_row) {
      throw Error("the device was lost on {} cases in a row; the last: {}", most_losses_in_a_row,
                  message);
    }
    worker.reset();
    if (next_ < tasks_) {
      worker = std::make_unique<Worker>(pool_);
    }
  }

  const WorkerPool& pool_;
  size_t tasks_;
  size_t next_ = 0;
  int losses_in_a_row_ = 0;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void Guard::enter(double timeout_seconds, const std::string& note) const {
  constexpr double a_year = 3e7;
  send_message(socket_, {entered, fmt::format("{} {}", std::min(timeout_seconds, a_year), note)});
}

void Guard::leave() const { send_message(socket_, {left}); }

void WorkerPool::run(size_t tasks) const { Dispatcher(*this, tasks).run(); }

}  // namespace opsweep
