#pragma once

#include "compiler/compilation.h"
#include "networks/samples.h"

namespace opsweep {

/// By the name of the tensor.
using Observers = std::map<std::string, Observer>;

/// Runs the model in real numbers on each calibration sample, or on the input if there are none.
/// Empty if no scale has to be chosen.
Observers observe_samples(const CompiledModel& model, const Samples& samples,
                          const Calibration& calibration);

}  // namespace opsweep
