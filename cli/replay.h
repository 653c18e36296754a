#pragma once

// The steps of `opsweep replay`, each in a file of its own.

#include "arguments.h"
#include "conformance/runs/run_description.h"
#include "conformance/verdicts/result.h"

namespace opsweep {

/// A stored case that has been run again.
struct Replay {
  const Given& given;
  const RunDescription& run;
  const Target& target;
  SweepOptions options;
  CaseSpec spec;
  /// What the run has for it, and what it gave now.
  Result stored;
  Result result;

  bool prints_text() const { return !given.has("--json"); }
};

void print_result(const Result& result);

/// Says so if the case failed in the run and passes now, and with --bisect seeks the cases that
/// spoiled it. Adds to `answer`, and returns whether they made it fail again.
bool look_into_history(const Replay& replay, Json& answer);

/// --shrink: reduces the failing case and exports it. Adds to `answer`, and returns what is left.
CaseSpec shrink_replayed(const Replay& replay, Json& answer);

/// --trace and --vcd, for the replayed case or what it has shrunk to.
void record_replayed(const Replay& replay, const CaseSpec& spec);

}  // namespace opsweep
