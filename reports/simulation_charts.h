#pragma once

// The series of the simulation page, thinned to what a page can show.

#include "networks/simulation.h"

namespace opsweep {

/// For each unit, its commands as [start, end, node] and its waits between them as [start, end,
/// cause]. A node is an index into "names", and a cause one into "causes".
Json describe_timeline(const NetworkRun& run);

/// [from, tiles, weights, activations], for the fullest moment of each short stretch of time.
Json describe_sram_use(const NetworkRun& run);

}  // namespace opsweep
