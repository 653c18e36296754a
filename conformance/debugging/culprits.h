#pragma once

// A case that fails in a run and passes alone was spoiled by state that earlier cases left behind.

#include "conformance/runs/sweep_options.h"
#include "conformance/verdicts/result.h"

namespace opsweep {

struct Culprits {
  /// Whether the case fails again after all the earlier ones.
  bool is_reproduced = false;
  /// The places, among the earlier cases, of those after which it fails.
  std::vector<size_t> places;
  /// False if no few of them are enough, as with a leak. `places` then has all that it took.
  bool is_minimal = true;
  /// What it gave after those, or after all.
  Result result;
  /// How many times a new copy of the device was given a sequence.
  int trials = 0;
};

/// `earlier` gives each of the `count` cases that ran before this one, by its place.
Culprits find_culprits(const Target& target, const SweepOptions& options, const CaseSpec& spec,
                       size_t count, const std::function<CaseSpec(size_t)>& earlier);

}  // namespace opsweep
