#pragma once

#include <functional>

#include "sim/driver/program.h"

namespace opsweep::sim {

/// What the scheduler knows of the hardware.
struct Machine {
  MemorySystem memory;
  /// The smallest SRAM that the model may have. Its driver must work with tiles of a tenth of that.
  int64_t least_sram_bytes = 0;
  /// The compute units' timing rules.
  std::function<Work(const Descriptor&)> work_of;
};

using Lower = std::function<std::unique_ptr<Program>(const Tiling&)>;

/// Has a driver lower its job to several sizes of tile, schedules each in several ways, and returns
/// the program that should be fastest, ready to run.
std::unique_ptr<Program> fastest_program(const Machine& machine, const Lower& lower);

}  // namespace opsweep::sim
