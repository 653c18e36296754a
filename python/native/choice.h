#pragma once

#include "conformance/runs/case_source.h"

namespace opsweep {

/// Which cases a function of the module works on.
struct CaseChoice {
  Selection selection;
  CaseSource source;
};

}  // namespace opsweep
