#pragma once

#include "conformance/debugging/probe/limit_search.h"
#include "conformance/runs/sweep_options.h"
#include "core/json.h"

namespace opsweep {

struct ProbeReport {
  std::string device;
  int64_t cases = 0;
  std::vector<RowLimits> rows;

  Json describe(const Target& target) const;
  /// A target file that extends the probed one, which it calls `base`, with what was found.
  std::string corrected_target(const Target& target, const std::string& base) const;
};

/// Treats the device as a black box, and finds where each numeric limit of the selected rows really
/// lies. The report refers to the target.
ProbeReport probe_limits(const Target& target, SweepOptions options);

}  // namespace opsweep
