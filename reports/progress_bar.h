#pragma once

#include <chrono>

#include "conformance/runs/sweep_options.h"

namespace opsweep {

/// Shows a sweep's progress: in place on a terminal, and as an occasional line in a log.
class ProgressBar {
 public:
  /// For standard error.
  ProgressBar();
  explicit ProgressBar(bool in_place) : in_place_(in_place) {}

  /// What to print now, which is mostly nothing.
  std::string redraw(const Progress& progress);
  /// Prints that on standard error.
  void operator()(const Progress& progress);

 private:
  bool in_place_;
  std::chrono::steady_clock::time_point next_draw_;
  bool finished_ = false;
};

}  // namespace opsweep
