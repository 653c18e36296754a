#pragma once

#include "core/faults.h"

namespace opsweep::sim {

using opsweep::ActiveFault;
using opsweep::Fault;
using opsweep::fault_catalogue;
using opsweep::FaultNeeds;
using opsweep::offer_fault;

// The faults of the hardware that the models share.
extern const Fault short_dma_run;
extern const Fault unsigned_dma_stride;
extern const Fault lost_interrupt;
extern const Fault stale_buffer;
extern const Fault misplaced_wrap;

// Those of the drivers' shared parts.
extern const Fault fused_past_reader;
extern const Fault fused_past_output;
extern const Fault early_release;
extern const Fault short_rolling_buffer;
extern const Fault unawaited_halo;
extern const Fault unwritten_result;
extern const Fault unflushed_hand_over;
extern const Fault cached_input;
extern const Fault resident_constants;

}  // namespace opsweep::sim
