#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace opsweep {

/// While one lives, an exit of the process prints `complaint` and has status 1. Other people's code
/// could otherwise end unfinished work with a status that reads as a pass.
class ExitGuard {
 public:
  explicit ExitGuard(const char* complaint) {
    [[maybe_unused]] static const int registered = std::atexit(fail_if_guarded);
    last_complaint = complaint;
    ++living;
  }
  ~ExitGuard() { --living; }
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;

 private:
  static void fail_if_guarded() {
    if (living > 0) {
      std::fprintf(stderr, "opsweep: %s\n", last_complaint.load());
      std::fflush(nullptr);
      std::_Exit(1);
    }
  }

  static inline std::atomic<int> living;
  static inline std::atomic<const char*> last_complaint;
};

}  // namespace opsweep
