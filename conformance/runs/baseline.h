#pragma once

#include "conformance/runs/changes.h"
#include "conformance/runs/run_description.h"

namespace opsweep {

/// What a summary keeps of the earlier run that it was held against.
struct BaselineRecord {
  std::filesystem::path folder;
  std::string started;
  double cycle_threshold = 0;
  /// The first release did not record it.
  std::optional<int64_t> cases;
  std::vector<RunDifference> differences;
  ChangeCounts counts;
};

/// An earlier run, as a later one sees it. It always has `cases`.
struct Baseline : BaselineRecord {
  Changes changes;

  /// Throws InputError if the two are runs of different targets.
  static Baseline compare(const StoredRun& earlier, const StoredRun& run, double cycle_threshold);
  /// The one that a run was concluded with, if any.
  static std::optional<Baseline> of(const StoredRun& run);
};

/// Throws InputError unless the run is of the target with that name.
void require_target(const StoredRun& run, const std::string& target);

}  // namespace opsweep
