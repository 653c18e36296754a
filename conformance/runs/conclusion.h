#pragma once

#include "conformance/runs/causes/causes.h"
#include "conformance/runs/expectations.h"

namespace opsweep {

/// The run's summary, with the review's decision in it.
Summary concluded_summary(const Review& review, const Causes& causes);

/// Reviews a run that has all its results, and only then writes its summary.json, so that no reader
/// ever sees another status. Returns whether it failed.
bool conclude_run(const StoredRun& run, const Expectations& expected);

}  // namespace opsweep
