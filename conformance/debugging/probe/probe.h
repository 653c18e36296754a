#pragma once

#include "conformance/debugging/probe/limit_search.h"
#include "conformance/debugging/probe/row_survey.h"
#include "conformance/runs/sweep_options.h"
#include "core/json.h"

namespace opsweep {

struct ProbeReport {
  std::string device;
  int64_t cases = 0;
  /// For each selected row.
  std::vector<RowSupport> support;
  /// For each of those that the backend has.
  std::vector<RowLimits> rows;
  /// The probed target without what the device lacks, to which `rows` may refer.
  std::shared_ptr<const Target> narrowed;

  Json describe(const Target& target) const;
  /// A target file that extends the probed one, which it calls `base`, with what was found.
  std::string corrected_target(const Target& target, const std::string& base) const;
};

/// Treats the device as a black box. It finds the operators, types and opsets of the selected rows
/// that the device lacks, and then where each numeric limit really lies. The report refers to the
/// target.
ProbeReport probe_limits(const Target& target, SweepOptions options);

}  // namespace opsweep
