#pragma once

#include "conformance/cases/everyday/fit.h"

namespace opsweep {

/// The knobs of the builder `binary`, for operands of these shapes. The layer says which is
/// constant.
void fit_pair(const NodeView& layer, const Shape& a, const Shape& b, Fit& fit);

/// The knobs of matmul_knobs, and `constant_b`.
void fit_matmul(const NodeView& layer, Fit& fit);

/// A Clip's bounds, which are infinite where it has none.
std::pair<double, double> clip_bounds_of(const NodeView& layer);

}  // namespace opsweep
