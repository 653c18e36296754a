#pragma once

// The layout unit's work whose addresses come from data.

#include "models/bpu/hw/datapath.h"

namespace opsweep::bpu {

/// Overwrites the elements of `output` whose index lies in the input's stretch.
void gather(const GatherCommand& command, const Lanes& input, const Lanes& indices, Lanes& output,
            const Config& config);

/// Adds the band's weighted pixels to `sums`, in units of 2^(-2 × fraction_bits) of a code.
void sample(const SampleCommand& command, const Lanes& input, const Lanes& grid, Lanes& sums,
            const Config& config);

}  // namespace opsweep::bpu
