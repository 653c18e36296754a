#pragma once

#include <fstream>
#include <memory>

#include "conformance/run/run_folder.h"
#include "conformance/run/sweep_options.h"
#include "conformance/run/worker_pool.h"

namespace opsweep {

struct SweepOutcome {
  std::filesystem::path folder;
  bool failed;
};

/// A run that hands out its cases and takes their results, in any order and from anywhere. The
/// cases wait on disk, so it keeps eight bytes for each.
class OpenRun {
 public:
  /// Plans the cases and claims the folder. It never writes into one that holds another run.
  OpenRun(const Target& target, const SweepOptions& options);
  OpenRun(const OpenRun&) = delete;
  OpenRun& operator=(const OpenRun&) = delete;
  ~OpenRun();

  const std::filesystem::path& folder() const { return folder_.path(); }
  const Json& description() const { return *description_; }
  const Progress& progress() const { return progress_; }

  /// The next case that has no result.
  std::optional<Task> next();
  void add(size_t task_number, const std::string& line);
  void describe_device(const std::string& text);

  /// Puts results.jsonl in the plan's order, and writes summary.json.
  SweepOutcome finish();

 private:
  void plan(const Target& target, const SweepOptions& options);
  void take_over_results(const Target& target);
  void save_description() const;

  RunFolder folder_;
  /// A line for each case of this shard.
  std::fstream tasks_;
  size_t next_ = 0;
  /// Where each case's result begins in results.jsonl, or −1.
  std::vector<int64_t> offsets_;
  Progress progress_;
  std::unique_ptr<Json> description_;
  std::unique_ptr<Json> rules_;
};

/// Runs the selected cases on this machine, and writes results.jsonl and summary.json.
SweepOutcome sweep(const Target& target, const SweepOptions& options);

}  // namespace opsweep
