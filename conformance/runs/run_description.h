#pragma once

#include "conformance/runs/origin.h"
#include "conformance/runs/sweep_options.h"
#include "conformance/targets/listing.h"

namespace opsweep {

/// The number of the layout of a run's folder.
constexpr int run_format = 1;

/// The cases of all a run's shards.
struct PlanSize {
  uint64_t cases = 0;
  /// Of their ids, in order.
  std::string digest;
  int64_t invalid_grid_points = 0;
};

/// The link to the device dropped during a case, which was then run again and answered.
struct Interruption {
  std::string case_id;
  std::string message;
};

/// What a run is. run.json holds it from before the first case.
struct RunDescription {
  int format = run_format;
  std::string version;
  std::string target;
  DeviceChoice device;
  std::string device_description;
  std::string device_caveat;
  /// Where it was started, to which the paths in the device's name and settings are relative.
  std::string working_folder;
  Settings labels;
  Requirements required;
  std::optional<double> timeout;
  /// "2027-01-31T02:00:00Z"
  std::string started;
  Selection selection;
  CaseSource source;
  Shard shard;
  PlanSize plan;
  /// A user's target files are kept, so that the run replays without them.
  std::string target_origin;
  Settings target_files;
  Provenance provenance;
  /// The target's, whether or not it is in force.
  ToleranceTables tolerance;
  std::optional<Origin> mixed;
  std::vector<std::string> close_errors;
  std::vector<Interruption> interruptions;
  /// In minutes.
  std::optional<double> budget;
  int repeat = 1;
  /// Of `selection.model`.
  std::optional<ModelNotes> model_notes;
  /// Of a built-in model's cycles. The first release did not record it.
  std::optional<int> timing_version;

  /// "x5 on bpu"
  std::string subject() const { return target + " on " + device.name; }
  /// --require exact sets the target's aside.
  ToleranceTables tolerance_in_force() const {
    return required.exact ? ToleranceTables() : tolerance;
  }
  Target load_its_target() const { return load_target(target_origin, target_files); }
  /// Those that decide a case's result.
  SweepOptions options() const;
};

/// Of a run that starts now.
RunDescription describe_run(const Target& target, const SweepOptions& options, PlanSize plan);

struct RunDifference {
  /// "seed"
  std::string subject;
  /// "its seed is 0, not 1"
  std::string text;
};

/// How two runs differ in anything that decides their results, but for the shard's number. Empty if
/// they do not.
std::string difference_between(const RunDescription& run, const RunDescription& other);
/// False if the two ran on built-in models whose timing rules differ.
bool cycles_are_comparable(const RunDescription& earlier, const RunDescription& run);
/// In the seed, the device or the tolerance, which a reader of the changes between the two must
/// know of.
std::vector<RunDifference> differences_from_baseline(const RunDescription& earlier,
                                                     const RunDescription& run);

}  // namespace opsweep
