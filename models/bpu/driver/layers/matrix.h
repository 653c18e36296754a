#pragma once

#include "models/bpu/driver/passes.h"

namespace opsweep::bpu {

/// A product as a 1×1 convolution over a line of m pixels, one group for each matrix.
/// `a` is [groups, m, k], `b` is [groups, n, k] and `output` is [groups, m, n].
Convolution as_convolution(const View& a, const View& b, const View& parameters,
                           const View& output);

}  // namespace opsweep::bpu
