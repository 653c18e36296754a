#include "devices/child_process.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <exception>
#include <utility>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/error.h"

namespace opsweep {
namespace {

pid_t spawn(const std::vector<std::string>& command, int input, int output) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) {
    arguments[i] = const_cast<char*>(command[i].c_str());
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  // We ignore SIGPIPE, which the program would inherit.
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t process = 0;
  const int error =
      posix_spawnp(&process, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    throw InputError("cannot start {}: {}", command[0], std::strerror(error));
  }
  return process;
}

bool is_crash(int status) {
  constexpr int shell_signal_offset = 128;
  constexpr std::array faults{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGSYS};
  const int signal =
      WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - shell_signal_offset;
  return std::ranges::count(faults, signal) > 0;
}

}  // namespace

std::string describe_exit(int status) {
  return WIFSIGNALED(status)
             ? fmt::format("ended by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
             : fmt::format("exited with status {}", WEXITSTATUS(status));
}

ChildProcess::ChildProcess(const std::vector<std::string>& command) {
  std::array<int, 2> to{};
  std::array<int, 2> from{};
  if (pipe2(to.data(), O_CLOEXEC) != 0 || pipe2(from.data(), O_CLOEXEC) != 0) {
    throw Error("cannot start {}: {}", command[0], std::strerror(errno));
  }
  std::signal(SIGPIPE, SIG_IGN);
  process_ = spawn(command, to[0], from[1]);
  close(to[0]);
  close(from[1]);
  input_ = fdopen(to[1], "w");
  output_ = fdopen(from[0], "r");
}

ChildProcess::~ChildProcess() {
  if (process_ > 0) {
    finish();
  }
  std::fclose(output_);
}

ChildProcess::Ending ChildProcess::finish() {
  std::fclose(input_);
  // A program that has just broken the protocol gets less, lest its case be taken for a hang.
  const int patience_ms = std::uncaught_exceptions() > 0 ? 500 : 4000;
  const pid_t process = std::exchange(process_, 0);
  int status = 0;
  for (int waited = 0; waited < patience_ms; waited += 2) {
    if (waitpid(process, &status, WNOHANG) != 0) {
      return {status == 0, is_crash(status), describe_exit(status)};
    }
    usleep(2000);
  }
  kill(process, SIGKILL);
  waitpid(process, &status, 0);
  return {false, false, "did not exit, and was killed"};
}

void run_to_completion(const std::vector<std::string>& command) {
  std::fflush(nullptr);
  int status = 0;
  waitpid(spawn(command, STDIN_FILENO, STDOUT_FILENO), &status, 0);
  if (status != 0) {
    throw Error("`{}` {}", fmt::join(command, " "), describe_exit(status));
  }
}

}  // namespace opsweep
