#pragma once

#include "reference_ops/evaluator.h"

namespace opsweep {

/// A graph of nodes with FloatKernels that does what this one does on these inputs. Composites
/// become their parts, each body appears as often as it runs, and sequences and optionals are gone.
/// So the bounds of all those nodes reach the outputs as any others do. With an accumulator, the
/// sums that decide branches and trips follow the stated order.
Graph unrolled(const Graph& graph, std::span<const Tensor> inputs,
               std::optional<DType> accumulator = {});

}  // namespace opsweep
