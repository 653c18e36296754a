#pragma once

// Which patterns, pairs and shapes of graph ran, as text.

#include "conformance/runs/summary.h"

namespace opsweep {

/// "12 pass, 1 fail", or "none".
std::string spell_counts(const VerdictCounts& counts);

/// Each is empty for a run without generated graphs.
std::string terminal_graphs(const Summary& summary);
std::string markdown_graphs(const Summary& summary);

}  // namespace opsweep
