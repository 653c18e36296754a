#pragma once

#include <cstdio>
#include <string>
#include <vector>

#include <sys/types.h>

namespace opsweep {

/// "exited with status 1", for what waitpid gave.
std::string describe_exit(int status);

/// A program with pipes for its standard input and output. It is looked for on PATH.
class ChildProcess {
 public:
  /// Throws InputError if it cannot be started.
  explicit ChildProcess(const std::vector<std::string>& command);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  std::FILE* input() const { return input_; }
  std::FILE* output() const { return output_; }

  struct Ending {
    bool succeeded;
    /// By a signal that only its own fault raises, here or under a shell that reported it.
    bool crashed;
    /// "exited with status 1"
    std::string text;
  };
  /// Ends its input, gives it a moment to exit, and then kills it.
  Ending finish();

 private:
  pid_t process_ = 0;
  std::FILE* input_ = nullptr;
  std::FILE* output_ = nullptr;
};

/// Runs a program on this process's own streams. Throws unless it succeeds.
void run_to_completion(const std::vector<std::string>& command);

}  // namespace opsweep
