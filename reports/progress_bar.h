#pragma once

#include <chrono>

#include "conformance/run/sweep.h"

namespace opsweep {

/// Shows a sweep's progress on standard error: in place on a terminal, and as an occasional line
/// in a log.
class ProgressBar {
 public:
  void operator()(const Progress& progress);

 private:
  std::chrono::steady_clock::time_point next_draw_;
  bool finished_ = false;
};

}  // namespace opsweep
