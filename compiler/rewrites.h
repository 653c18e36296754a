#pragma once

// Passes that take nodes out of a typed graph and keep its meaning. A tensor that survives keeps
// its name. They work on shapes alone where constants have no data.

#include <functional>
#include <map>
#include <string>

#include "core/faults.h"
#include "core/graph.h"

namespace opsweep {

/// What became of each node that a pass took out, by its name.
using Removals = std::map<std::string, std::string>;

/// Erases the nodes named, and points the readers of each key of `replaced` at its value, inside
/// bodies too.
void erase_nodes(Graph& graph, const Removals& removals,
                 const std::map<std::string, std::string>& replaced = {});

/// Takes out the nodes whose outputs are constants.
Removals remove_constant_nodes(Graph& graph);

/// Turns QuantizeLinear and DequantizeLinear pairs, and dequantised constants, into tensors that
/// carry their scales. Those that are no such thing stay.
Removals import_quantisation(Graph& graph);

/// Moves 8-bit codes between int8 and uint8 where only the other is among `wanted`. Their zero
/// points move with them, so no value changes. Codes with a scale for each channel stay.
void match_signedness(Graph& graph, const std::vector<DType>& wanted);

/// Takes out Identity, Dropout outside training, and a Reshape to the same shape.
Removals remove_no_ops(Graph& graph);

/// Folds BatchNormalization, and arithmetic with a constant for each channel, into the weights and
/// bias of the Conv, ConvTranspose or Gemm before it.
Removals fold_into_weights(Graph& graph, const std::function<bool(const Node&)>& may_fold,
                           const ActiveFault& fault = {});

/// Gives a MatMul's constant matrix the rank of its other operand, as a convolution over it has.
void align_constant_matrices(Graph& graph);

/// Replaces x × Sigmoid(x) with one node, which has the Sigmoid's name. Returns that name for each
/// Mul that it took out.
Removals fuse_silu(Graph& graph, const std::function<bool(const Node&)>& may_fuse);

constexpr const char* silu_operator = "opsweep.Silu";

}  // namespace opsweep
