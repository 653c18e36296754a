#pragma once

#include "reference_ops/float/kernel.h"

namespace opsweep {

/// `ulps` units in the last place of the result, plus `floor_ulps` units in the last place of 1.
/// The floor serves functions that implementations compute as a difference of terms near 1.
Tolerance within_ulps(double ulps, double floor_ulps = 0);

/// Exact, except that anything may stand for a NaN, where ONNX leaves the result open.
std::vector<double> exact_but_for_nan(const NodeView& node, const Tensor& expected);

/// Proportional to Σ|x·w|. It is zero where the operands are integers so small that every order of
/// summation is exact.
std::vector<double> sum_tolerance(const NodeView& node, const Tensor& expected);

/// The same for a mean. Of such integers, it may be off by half of what one term adds.
std::vector<double> mean_tolerance(const NodeView& node, const Tensor& expected);

/// How many roundings of Σ|term| a sum of this many terms is allowed.
double summation_roundings(int64_t terms);

/// The relative error allowed to a sum of `terms` terms accumulated in `type`.
double summation_error(DType type, int64_t terms);

/// The node's first output with every data input and float attribute made non-negative.
/// Infinities and NaNs count as zero, so that the result is infinite only where a sum may overflow.
Tensor on_magnitudes(const NodeView& node);

/// The same with any change to those numbers.
Tensor on_changed_operands(const NodeView& node, double (*change)(double));

/// The node isolated, with its narrower float inputs in `type`.
Graph widened(const NodeView& node, DType type);

}  // namespace opsweep
