#pragma once

#include "reference_ops/fixed/arithmetic.h"
#include "reference_ops/float/kernel.h"

// The stepwise arithmetic of docs/arithmetic.md. Its kernels compute in `float`, so each operation
// in their source is one stated rounding.

namespace opsweep {

using StepwiseKernel = std::function<void(const NodeView&, const Arithmetic&, Outputs)>;

Registry<StepwiseKernel>& stepwise_kernels();

/// Null unless the arithmetic is stepwise, it defines the operator, and the node's floats are
/// unquantised float16 or float32.
const StepwiseKernel* find_stepwise_kernel(const NodeView& node, const Arithmetic& arithmetic);

}  // namespace opsweep
