#pragma once

// What a worker does with one case: builds it, runs its inferences as often as --repeat says, and
// makes one result of them.

#include "conformance/cases/novelties.h"
#include "conformance/runs/judging.h"
#include "conformance/runs/sweep_options.h"
#include "conformance/runs/trial/flakiness.h"
#include "conformance/runs/trial/worker_history.h"
#include "conformance/runs/worker_pool.h"

namespace opsweep {

class Trial {
 public:
  Trial(const SweepOptions& options, Judge judge, std::shared_ptr<Device> device);

  /// `earlier` are those of its runs that were made by workers that were lost.
  Result operator()(const CaseSpec& spec, Runs earlier, const Guard& guard);

 private:
  const SweepOptions& options_;
  Judge judge_;
  std::shared_ptr<Device> device_;
  Novelties taken_;
  HistoryWriter history_;
};

/// How far a trial had come. It goes to the pool as the guard's note, and comes back with a loss.
struct TrialProgress {
  std::string digest;
  /// Those that are over.
  Runs runs;
  /// Of the run under way, counting from 0.
  int inference = 0;

  std::string note() const;
  static TrialProgress of_note(const std::string& note);
};

}  // namespace opsweep
