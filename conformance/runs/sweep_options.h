#pragma once

#include <filesystem>

#include <sys/types.h>

#include "conformance/runs/case_source.h"
#include "conformance/runs/expectations.h"
#include "conformance/verdicts/verdict.h"
#include "devices/device.h"

namespace opsweep {

struct Progress {
  size_t done = 0;
  size_t total = 0;
  int64_t failures = 0;
  /// The cases are still being derived, so the total grows.
  bool planning = false;
};

/// Takes every `count`th case of the plan, so that each shard gets its share of every operator.
struct Shard {
  int64_t number = 1;
  int64_t count = 1;

  /// Reads "2/8". Throws InputError for anything else.
  static Shard parse(const std::string& text);

  bool operator==(const Shard&) const = default;
};

constexpr int most_repeats = 1'000'000;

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
  /// In place of `source` and of build_case, for cases that come from elsewhere.
  std::function<Plan()> plan;
  std::function<Case(const CaseSpec&)> build;
  CaseSource source;
  Shard shard;
  /// Finishes the run that `out` holds, if it holds one.
  bool resume = false;
  /// The resumed part may have another device description and other labels.
  bool allow_mixed = false;
  Expectations expected;
  /// Minutes for the whole run, planning and reports included.
  std::optional<double> budget;
  /// How many times each case is run, to find those that fail only sometimes.
  int repeat = 1;
  /// Called with the description of each copy of the device, before its first case. It may throw.
  std::function<void(const std::string&)> on_device;
  /// Called with a case that was answered only on its second run, and with how the first ended.
  std::function<void(const std::string& id, const std::string& message)> on_interruption;
  /// In place of the system's, for a process that must prepare for a fork.
  std::function<pid_t()> fork;
};

/// Names the target's own device if none is named, and holds a built-in model to its limits.
SweepOptions with_defaults(const Target& target, SweepOptions options);

}  // namespace opsweep
