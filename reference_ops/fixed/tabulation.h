#pragma once

// A function of 8-bit codes has few values. So a large tensor is looked up in the results of the
// plain kernel for every code.

#include "reference_ops/fixed/kernel.h"

namespace opsweep {

/// What `function` gives for `codes`, if it maps each element by itself.
Tensor tabulated(const Tensor& codes, const std::function<Tensor(const Tensor&)>& function);

/// Runs `kernel` on the node, or if the node is elementwise and large, on every code or pair of
/// them.
void run_tabulated(const FixedKernel& kernel, const NodeView& node, const Arithmetic& arithmetic,
                   Outputs out);

}  // namespace opsweep
