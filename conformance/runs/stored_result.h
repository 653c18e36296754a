#pragma once

// The typed view of a line of results.jsonl, from which a run's status is decided.

#include "conformance/verdicts/verdict.h"
#include "core/cycles.h"
#include "core/json.h"

namespace opsweep {

/// How wrong a mismatch is.
struct RecordedError {
  /// The largest error over the largest expected magnitude. Infinite for a NaN or a wrong shape.
  double size = 0;
  /// Of the output's elements that are wrong, from 0 to 1.
  double share = 0;
};

/// What became of a case.
struct CaseState {
  Verdict verdict = Verdict::skipped;
  std::string reason;
  std::optional<Cycles> cycles;
  /// Runs of the first release have none.
  std::optional<RecordedError> error;

  /// Reads a result, or what `describe` gave.
  static CaseState read(const Json& fields);
  Json describe() const;
  std::string text() const;

  bool failed() const { return verdict == Verdict::fail; }
  bool is_mismatch() const { return reason == "mismatch"; }
  bool is_beyond_limits() const { return reason == "beyond_limits"; }
  /// It ran, but its comparison could not have told a wrong output from the right one.
  bool is_weak() const { return reason == "weak"; }
  bool is_skipped_by_device() const {
    return verdict == Verdict::skipped && reason != "placement_only" && !is_weak();
  }
};

struct StoredResult : CaseState {
  /// Takes what parse_result gave.
  explicit StoredResult(const Json& line);

  std::string id;
  std::string digest;
  std::string message;
  bool compared;
  bool everyday;
};

/// JSON has no infinity, so it is spelled "inf".
Json describe_error_size(double size);
double read_error_size(const Json& size);

}  // namespace opsweep
