#pragma once

#include "conformance/runs/case_task.h"
#include "conformance/runs/sweep_options.h"
#include "conformance/runs/worker_pool.h"
#include "conformance/verdicts/result.h"

namespace opsweep {

/// Runs cases on a device in worker processes, which keep it open from one call to the next. A
/// crash or a hang is a result like any other.
class CaseRunner {
 public:
  /// The tensors of mismatches go below `folder`, if there is one. `on_tick` is called several
  /// times a second, and may throw to stop.
  CaseRunner(
      const Target& target, const SweepOptions& options, std::filesystem::path folder = {},
      std::function<void()> on_tick = [] {});

  Result run(const CaseSpec& spec);
  /// Results come in any order, each as its line of results.jsonl. `next` may be asked again after
  /// it has given nothing.
  void run(const std::function<std::optional<Task>()>& next,
           const std::function<void(const Task&, const std::string& line)>& on_result);

  /// Closes every copy of the device, and returns what went wrong in that.
  std::vector<std::string> close() { return pool_.close(); }

  /// Known once a case has run.
  Service service() const { return pool_.service().value_or(Service()); }
  std::optional<int> max_copies() const { return service().max_copies; }

 private:
  Service start_worker(bool after_loss) const;

  const Target& target_;
  SweepOptions options_;
  std::filesystem::path folder_;
  WorkerPool pool_;
};

}  // namespace opsweep
