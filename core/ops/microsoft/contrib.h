#pragma once

// What the operators of ONNX Runtime's domain share. Their parts need no more than opset 11.

#include "core/ops/operands.h"
#include "core/ops/vendor_layer.h"

namespace opsweep::microsoft {

constexpr std::string_view domain = "com.microsoft";

constexpr TypeSet floats{DType::float32, DType::float16, DType::bfloat16};
constexpr TypeSet byte_codes{DType::int8, DType::uint8};

/// The name that registries know the operator by.
std::string key_of(const std::string& type);

bool define(const std::string& type, Operator op, const Expansion& expansion);

/// Rejects a node that has one of these inputs, or gives one of these attributes another value
/// than its default. They are in the schema, and opsweep has no reference for them.
void refuse_features(const NodeView& node, const Names& names);

/// Requires the values of input `i`, if they are known, to lie in [low, high].
void require_values(const NodeView& node, size_t i, int64_t low, int64_t high);
void require_rank(const NodeView& node, size_t i, int64_t rank);
/// Requires input `i`, if it is there, to hold one value.
void require_one_value(const NodeView& node, size_t i);
/// Requires input `i`, if it is there, to have the type of input `other`.
void require_type_of(const NodeView& node, size_t i, size_t other);

Operand optional_operand(std::string name, Domain values = {});
/// Integers over the whole range of their type.
Operand code_operand(std::string name, TypeSet types = byte_codes);
Operand scale_operand(std::string name, Arity arity = Arity::required);
Operand zero_point_operand(std::string name, Arity arity = Arity::optional);

// These add to a composite's parts, and return the name of the result.

/// A constant of rank 0, of the real type of the value `like`.
std::string scalar_like(Parts& parts, const std::string& like, double value);
/// The int64 constant 0, `step`, 2·`step` and so on, in this shape.
std::string counting(Parts& parts, const Shape& shape, int64_t step = 1);
/// Adds nothing if the value has that type already.
std::string cast_to(Parts& parts, const std::string& name, DType type);
/// The same, but a constant is converted in place of a node, so that any opset takes any type.
std::string converted_to(Parts& parts, const std::string& name, DType type);
/// Adds nothing if `term` is empty.
std::string plus(Parts& parts, const std::string& sum, const std::string& term);
/// Adds nothing if the slice is the whole axis.
std::string slice(Parts& parts, const std::string& name, size_t axis, int64_t first, int64_t last);
/// (codes − zero point) × scale, in the scale's type. The zero point may be empty.
std::string dequantised(Parts& parts, const std::string& codes, const std::string& scale,
                        const std::string& zero_point);

}  // namespace opsweep::microsoft
