#pragma once

#include "conformance/debugging/shrink.h"
#include "conformance/runs/case_runner.h"

namespace opsweep {

/// Runs a shrinker's candidates on the device, and keeps the last that failed as the first did.
class ShrinkTrials {
 public:
  ShrinkTrials(const Target& target, const SweepOptions& options, const CaseSpec& spec,
               const Result& result)
      : target_(target), options_(options), best_{spec, result} {}

  const Shrunk& best() const { return best_; }
  bool adopt_if_failing(const CaseSpec& spec);
  /// Leaves the case as few inferences as show the failure.
  void drop_inferences();
  Shrunk finish() && { return std::move(best_); }

 private:
  const Target& target_;
  const SweepOptions& options_;
  Shrunk best_;
  std::optional<CaseRunner> runner_;
};

}  // namespace opsweep
