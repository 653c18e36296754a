#pragma once

#include "core/ops/node_view.h"

namespace opsweep::tflite {

/// A node that is no NNAPI operation as one TFLite operator, in the form that export_node gives.
/// Adds its constants to `into`. Throws InputError if TFLite has no operator that means the same.
Node standard_builtin(const NodeView& node, Graph& into);

}  // namespace opsweep::tflite
