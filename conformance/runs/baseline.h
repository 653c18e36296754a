#pragma once

#include "conformance/runs/changes.h"

namespace opsweep {

/// An earlier run, as a later one sees it.
struct Baseline {
  struct Difference {
    /// "seed"
    std::string subject;
    /// "its seed is 0, not 1"
    std::string text;
  };

  std::filesystem::path folder;
  std::string started;
  double cycle_threshold = 0;
  int64_t cases = 0;
  /// In the seed or the device, which a reader of the changes must know of.
  std::vector<Difference> differences;
  Changes changes;

  /// Throws InputError if the two are runs of different targets.
  static Baseline compare(const StoredRun& earlier, const StoredRun& run, double cycle_threshold);
  /// The one that a run was concluded with, if any.
  static std::optional<Baseline> of(const StoredRun& run);

  /// A summary's `baseline`.
  Json describe() const;
};

/// Throws InputError unless the run is of the target with that name.
void require_target(const StoredRun& run, const std::string& target);

}  // namespace opsweep
