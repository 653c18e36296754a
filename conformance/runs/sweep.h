#pragma once

#include "conformance/runs/run_folder.h"
#include "conformance/runs/summary.h"
#include "conformance/runs/task_spool.h"

namespace opsweep {

struct SweepOutcome {
  std::filesystem::path folder;
  bool failed;
  /// It was resumed, and had no case left to run.
  bool was_finished = false;
};

/// A run that hands out its cases and takes their results, in any order and from anywhere. The
/// cases wait on disk, so it keeps 16 bytes for each.
class OpenRun {
 public:
  /// Plans the cases and claims the folder. It never writes into one that holds another run.
  OpenRun(const Target& target, const SweepOptions& options);

  const std::filesystem::path& folder() const { return folder_.path(); }
  const Progress& progress() const { return progress_; }

  /// The next case that has no result; under a budget the most telling one, while there is time.
  std::optional<Task> next();
  /// The cases that are under way must be left, for the run to end within its budget.
  bool is_out_of_time() const { return seconds_to_spare() <= 0; }
  void add(size_t task_number, const std::string& line);
  /// Call it before adding that device's results. Throws InputError if they may not be mixed with
  /// those of the run that is resumed.
  void describe_device(const std::string& text);
  void add_close_errors(const std::vector<std::string>& errors);
  void add_interruption(Interruption interruption);

  /// Under a budget, gives the cases that have no result one that says so.
  /// Puts results.jsonl in the plan's order, and writes summary.json with the run's status.
  SweepOutcome finish();

 private:
  void plan(const Target& target, const SweepOptions& options);
  void take_over_results(const Target& target, const Settings& labels);
  void take_over_origin(const RunDescription& earlier, const Settings& labels);
  void add_origin(const Origin& part);
  void save_description();
  double seconds_to_spare() const;
  void leave_unanswered();

  const Target& target_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  RunFolder folder_;
  /// The cases of this shard.
  TaskSpool tasks_;
  /// Their numbers in the order in which they are handed out. Empty for the plan's.
  std::vector<size_t> order_;
  size_t next_ = 0;
  /// Where each case's result begins in results.jsonl, or −1.
  std::vector<int64_t> offsets_;
  Progress progress_;
  /// How many results the folder already held.
  size_t resumed_results_ = 0;
  bool allow_mixed_;
  Expectations expected_;
  Origin origin_;
  RunDescription description_;
  std::vector<RuleRecord> rules_;
};

/// Runs the selected cases on this machine, and writes results.jsonl and summary.json.
SweepOutcome sweep(const Target& target, const SweepOptions& options);

}  // namespace opsweep
