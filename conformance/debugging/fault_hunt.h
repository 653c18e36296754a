#pragma once

#include "conformance/runs/sweep_options.h"

namespace opsweep {

struct FaultFinding {
  std::string name;
  std::string description;
  /// The cheapest case that fails with the fault and not without it. Empty if there is none.
  std::string caught_by;
  Reason reason = Reason::none;
};

/// Runs the selected cases against each planted fault of the device, or against the one that the
/// options name. Throws InputError for a device that has none.
void hunt_faults(const Target& target, const SweepOptions& options,
                 const std::function<void(const FaultFinding&)>& report);

}  // namespace opsweep
