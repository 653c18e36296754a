#pragma once

#include <vector>

#include "core/ops/node_view.h"
#include "models/bpu/commands.h"

namespace opsweep::bpu {

/// A real factor with as many multiplier bits as fit.
Scale encode_scale(double factor);

/// The factor that takes codes of one type to the scale of another.
Scale encode_rescale(const TensorType& from, const TensorType& to);

/// Two factors over the shift of the larger.
Blend encode_blend(double first, double second);

/// The same factor, for the elementwise unit's first operand alone.
inline Blend as_blend(Scale scale) { return {scale.multiplier, 0, scale.shift}; }

/// The real numbers that a constant input stands for; zeros in a job that is only timed.
std::vector<double> decode_constant(const NodeView& node, size_t input);

/// The nearest integer, ties to even, within ±limit; 0 for NaN.
int32_t encode_integer(double value, int32_t limit = INT32_MAX);

/// A real value as a code of a quantised type.
int32_t encode_value(double value, const TensorType& type);

}  // namespace opsweep::bpu
