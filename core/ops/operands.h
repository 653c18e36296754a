#pragma once

#include "core/ops/operator.h"

namespace opsweep {

/// The type constraint of most operators that only move data.
std::vector<TypesSince> movable_types();
/// `others`, and each low-bit type among `among` from the opset that brought it, or from `since` if
/// that is later.
std::vector<TypesSince> low_bit_types(std::vector<TypesSince> others, int since = 1,
                                      TypeSet among = types::low_bit);
/// The IEEE types, and bfloat16 from an opset on.
std::vector<TypesSince> floats_with_bfloat_from(int opset);

/// A parameter with a type constraint of its own.
Operand typed_parameter(std::string name, TypeSet types, Arity arity = Arity::required,
                        int since = 1);
/// A float parameter that cases draw from a domain, such as a variance.
Operand float_parameter(std::string name, Domain domain, Arity arity = Arity::required);

/// Whether an integer attribute, or its default at this opset, is there and is not zero.
bool flag_of(const NodeView& node, std::string_view name);

/// The axes as their non-negative twins, none of which may come twice.
std::vector<size_t> distinct_axes(const NodeView& node, const std::vector<int64_t>& axes,
                                  int64_t rank);

/// Requires input `i`, if it is there, to have this shape.
void require_shape(const NodeView& node, size_t i, const Shape& shape);

/// The node with its list attributes, in this order, turned into the inputs after the first.
Node with_lists_as_inputs(const NodeView& node, Graph& into,
                          std::initializer_list<const char*> names);

/// Nodes that reshape the first input, apply `middle` to it, and restore the shape.
std::vector<Node> on_reshaped_input(const NodeView& node, Graph& into, Node middle,
                                    const Shape& shape);

}  // namespace opsweep
