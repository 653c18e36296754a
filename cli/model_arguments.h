#pragma once

// The arguments of the commands that take a whole model.

#include "command.h"
#include "networks/simulation.h"

namespace opsweep {

Arguments model_arguments();
ModelOptions read_model_options(const Given& given);

/// --set and --energy.
Arguments hardware_arguments();
/// What those two sets of arguments say.
SimulationOptions read_simulation_options(const Given& given);

}  // namespace opsweep
