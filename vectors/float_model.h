#pragma once

// Cases for a vendor's compiler that takes a float model and quantises it for itself.

#include "conformance/cases/case.h"

namespace opsweep {

/// The case with the scales that calibrating on its own input's extremes gives, and its values
/// moved onto them. A compiler that calibrates so then quantises the operands without loss.
Case recalibrated(Case test, const Arithmetic& arithmetic);

/// The same case in float32.
Case without_quantisation(Case test);

}  // namespace opsweep
