#pragma once

// The arguments of the commands that take a whole model.

#include "command.h"
#include "compiler/model_options.h"

namespace opsweep {

Arguments model_arguments();
ModelOptions read_model_options(const Given& given);

}  // namespace opsweep
