#pragma once

#include "conformance/cases/builders/attributes.h"
#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/shapes.h"
#include "core/ops/microsoft/contrib.h"

namespace opsweep::microsoft {

/// The deviation of bytes drawn at random.
constexpr double code_deviation = 74;

/// A tensor of whole numbers in [low, high], drawn at random.
std::string drawn(Draft& draft, TensorType type, bool constant, int64_t low, int64_t high);

/// Constant scales between half of `scale` and all of it. The first is `scale` itself.
std::string scales_near(Draft& draft, double scale, const Shape& shape = {},
                        DType type = DType::float32);

/// Constant zero points near the middle of the type's range.
std::string zero_points_of(Draft& draft, DType type, const Shape& shape = {});

/// uint8 for int8 and the reverse, if the flag `other_sign` is set.
DType read_right_codes(Draft& draft);

}  // namespace opsweep::microsoft
