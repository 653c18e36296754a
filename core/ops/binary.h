#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The shape of an elementwise operator's input as NumPy's rule would need it. Before opset 7 the
/// second input lines up with the attribute `axis`, and PRelu's slopes with the channels.
Shape aligned_shape(const NodeView& node, size_t input);

/// The shape that all the inputs broadcast to.
Shape broadcast_shape(const NodeView& node);

std::vector<Feature> broadcast_features();

/// An operator of two inputs that broadcast.
Operator binary_operator(std::vector<int> versions, std::vector<TypesSince> types);

}  // namespace opsweep
