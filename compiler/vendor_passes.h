#pragma once

#include "compiler/formats.h"
#include "conformance/targets/target.h"

// The passes that a target may name: what its vendor's compiler does beyond what the list says.

namespace opsweep {

/// False for a null node.
using Accelerated = std::function<bool(const Node*)>;

/// A node that only moves data is not worth a hand-over. These are the accelerated ones that are
/// not pinned, and that no chain of such nodes joins to one that computes there.
std::set<const Node*> passive_nodes(const Graph& graph, const Accelerated& is_accelerated,
                                    const TensorNames& pinned);

/// A convolution writes its channels last, so that Transpose of a final result needs no work. Gives
/// the convolution for each, by name.
std::map<std::string, std::string> absorbed_transposes(const Graph& graph,
                                                       const Accelerated& is_accelerated);

/// A product that only the host reads hands over its 32-bit sums, where the list allows that and
/// the user has not asked for a `wide` result.
void widen_last_products(FormattedGraph& result, const Target& target,
                         const Accelerated& is_accelerated, const TensorNames& wide);

}  // namespace opsweep
