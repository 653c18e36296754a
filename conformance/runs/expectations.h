#pragma once

#include <filesystem>

#include "conformance/runs/waivers.h"

namespace opsweep {

constexpr double default_cycle_threshold = 5;

/// What a run is held against.
struct Expectations {
  std::filesystem::path baseline;
  Waivers waivers;
  std::optional<double> given_cycle_threshold;

  double cycle_threshold() const { return given_cycle_threshold.value_or(default_cycle_threshold); }

  /// Either path may be empty.
  static Expectations read(const std::filesystem::path& baseline,
                           const std::filesystem::path& waivers,
                           std::optional<double> cycle_threshold);

  /// Takes the baseline, the threshold and the waivers that are not given from the summary of a run
  /// that is concluded again, so that leaving them out cannot turn its status. Throws InputError if
  /// that baseline is no longer where it was.
  void inherit_from(const StoredRun& run);

  /// Throws InputError unless the baseline is a whole run of that target, and none of the run's
  /// own folders. Call it before a sweep, so that a bad one does not waste the night.
  void check_baseline(const std::string& target,
                      const std::vector<std::filesystem::path>& own_folders) const;
};

}  // namespace opsweep
