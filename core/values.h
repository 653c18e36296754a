#pragma once

// Sequences, optionals and values whose sizes are not known before execution.

#include "core/graph.h"

namespace opsweep {

constexpr int64_t longest_sequence = 1 << 20;

/// Throws InputError for more than longest_sequence shapes.
TensorType sequence_type(DType dtype, std::vector<Shape> shapes);
/// A sequence of an unknown number of tensors, for which `item` and `length` stand in.
TensorType open_sequence_type(TensorType item, int64_t length = 1);
std::vector<Shape> shapes_of_items(const TensorType& sequence);
/// A type that covers each tensor of the sequence.
TensorType item_type(const TensorType& sequence);

/// Whether both are tensors, or both sequences, of one element type.
bool are_of_one_kind(const TensorType& a, const TensorType& b);
/// The type of a value that may have either of two types of one kind.
TensorType covering_type(const TensorType& a, const TensorType& b);
/// The type that an operator's definition sees: the same, without quantisation.
TensorType unquantised_type(TensorType type);

Value tensor_value(Tensor tensor);
Value sequence_value(DType dtype, std::vector<Tensor> items);
/// An optional that holds nothing.
Value none_value(TensorType type);

/// Whether each input, capture and output of a typed node is a tensor of exactly known sizes.
bool has_only_exact_tensors(const Graph& graph, const Node& node);

}  // namespace opsweep
