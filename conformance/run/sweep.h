#pragma once

#include <filesystem>

#include "conformance/cases/plan.h"
#include "conformance/devices/device.h"
#include "conformance/run/verdict.h"

namespace opsweep {

struct Progress {
  size_t done;
  size_t total;
  int64_t failures;
};

struct SweepOptions {
  Selection selection;
  DeviceChoice device;
  /// By default, a new folder under runs/.
  std::filesystem::path out;
  /// By default, one for each core.
  std::optional<int> jobs;
  /// Seconds for one case. By default a minute, and more for a large case.
  std::optional<double> timeout;
  Requirements required;
  Settings labels;
  /// Called several times a second. It may throw to stop the run.
  std::function<void(const Progress&)> on_progress;
};

struct SweepOutcome {
  std::filesystem::path folder;
  bool failed;
};

/// Runs the selected cases, and writes results.jsonl and summary.json. It never writes into a
/// folder that holds another run.
SweepOutcome sweep(const Target& target, SweepOptions options);

}  // namespace opsweep
