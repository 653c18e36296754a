#pragma once

#include <functional>
#include <set>

#include "models/bpu/driver/admission.h"
#include "models/bpu/driver/job.h"
#include "sim/driver/tiling.h"

namespace opsweep::bpu {

/// How the driver handles one operator.
struct Lowering {
  std::function<void(const Admission&)> admit;
  /// Unset for a composite that runs as its parts.
  std::function<void(const NodeView&, Job&)> lower;
};

Registry<Lowering>& lowerings();

/// A window's movement over one tile.
Slide slide_of(const WindowAxis& axis, const sim::InputSpan& span, int64_t outputs);

}  // namespace opsweep::bpu
