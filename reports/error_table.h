#pragma once

#include "conformance/runs/summary.h"
#include "reports/table.h"

namespace opsweep {

/// A sentence on the target's tolerance and the cases that needed it. Empty if there is none.
std::string tolerance_line(const Summary& summary);

/// The operators and types whose errors go furthest beyond their bounds, in the units of a
/// tolerance. It has no rows unless a tolerance is in force or some error is slight.
Table error_table(const Summary& summary, size_t most);

}  // namespace opsweep
