#pragma once

#include "core/ops/node_view.h"

namespace opsweep::caffe {

/// What an Eltwise layer does: "Add", "Sub", "Mul", "Max", or "WeightedSum" for other coefficients.
std::string eltwise_operation(const NodeView& node);

}  // namespace opsweep::caffe
