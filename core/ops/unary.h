#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// A function of each element. Its cases vary the attributes and draw from the domain.
Operator unary_operator(std::vector<int> versions, std::vector<TypesSince> types,
                        Domain domain = {}, std::vector<AttributeSpec> attributes = {});

/// Clip's bounds: attributes before opset 11, optional inputs from then on.
struct ClipBounds {
  double low;
  double high;
};

ClipBounds clip_bounds(const NodeView& node);

}  // namespace opsweep
