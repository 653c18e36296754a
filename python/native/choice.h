#pragma once

#include "bindings.h"
#include "conformance/runs/sweep_options.h"

namespace opsweep {

/// Which cases a function of the module works on.
struct CaseChoice {
  Selection selection;
  CaseSource source;
};

/// `given` is what native_options in _sweep.py returns.
SweepOptions options_from(const CaseChoice& cases, const py::kwargs& given);

}  // namespace opsweep
