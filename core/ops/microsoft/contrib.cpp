#include "core/ops/microsoft/contrib.h"

#include "core/formats/onnx_types.h"
#include "core/ops/defaults.h"

namespace opsweep::microsoft {

std::string key_of(const std::string& type) {
  return OperatorName{std::string(domain), type}.key();
}

bool define(const std::string& type, Operator op, const Expansion& expansion) {
  constexpr int first_opset_with_all_parts = 11;
  if (op.types.empty()) {
    op.types = {{floats}};
  }
  return define_vendor_layer(domain, type, first_opset_with_all_parts, std::move(op), expansion);
}

void refuse_features(const NodeView& node, const Names& names) {
  for (const std::string& name : names) {
    for (size_t i = 0; i < node.input_count(); ++i) {
      node.require(!node.has_input(i) || node.op().operand(i).name != name,
                   "opsweep does not implement the input '{}'", name);
    }
    node.require(!node.has(name) || is_default(node.op(), node.opset(), name, *node.find(name)),
                 "opsweep implements only the default of the attribute '{}'", name);
  }
}

void require_values(const NodeView& node, size_t i, int64_t low, int64_t high) {
  if (!node.has_data(i)) {
    return;
  }
  for (const int64_t value : node.data(i).integers()) {
    node.require(low <= value && value <= high, "input '{}' holds {}, outside {} to {}",
                 node.op().operand(i).name, value, low, high);
  }
}

void require_rank(const NodeView& node, size_t i, int64_t rank) {
  node.require(node.rank(i) == rank, "input '{}' has rank {}, not {}", node.op().operand(i).name,
               node.rank(i), rank);
}

void require_one_value(const NodeView& node, size_t i) {
  node.require(!node.has_input(i) || (node.input(i).elements() == 1 && node.rank(i) <= 1),
               "input {} ('{}') must hold one value", i, node.op().operand(i).name);
}

void require_type_of(const NodeView& node, size_t i, size_t other) {
  node.require(!node.has_input(i) || node.input(i).real_dtype() == node.input(other).real_dtype(),
               "input {} ('{}') must have the type of input {} ('{}')", i,
               node.op().operand(i).name, other, node.op().operand(other).name);
}

Operand optional_operand(std::string name, Domain values) {
  return {.name = std::move(name), .arity = Arity::optional, .domain = values};
}

Operand code_operand(std::string name, TypeSet types) {
  return {.name = std::move(name), .domain = {-64, 128}, .own_types = types};
}

Operand scale_operand(std::string name, Arity arity) {
  return typed_parameter(std::move(name), {DType::float32}, arity);
}

Operand zero_point_operand(std::string name, Arity arity) {
  return typed_parameter(std::move(name), byte_codes, arity);
}

std::string scalar_like(Parts& parts, const std::string& like, double value) {
  return parts.constant(Tensor::of_reals(parts.type(like).real_dtype(), {}, {value}));
}

std::string counting(Parts& parts, const Shape& shape, int64_t step) {
  Tensor values(TensorType{DType::int64, shape});
  for (int64_t i = 0; i < values.size(); ++i) {
    values.set_integer(i, i * step);
  }
  return parts.constant(std::move(values));
}

std::string cast_to(Parts& parts, const std::string& name, DType type) {
  return parts.type(name).real_dtype() == type
             ? name
             : parts.add("Cast", {name}, {{"to", int64_t{onnx_type(type)}}});
}

std::string converted_to(Parts& parts, const std::string& name, DType type) {
  const Value source = parts.graph().value(name);
  if (!source.constant || !source.data || source.type.quantisation || source.type.dtype == type) {
    return cast_to(parts, name, type);
  }
  Tensor values(TensorType{type, source.type.shape});
  for (int64_t i = 0; i < values.size(); ++i) {
    values.set_real(i, source.data->real(i));
  }
  return parts.constant(std::move(values));
}

std::string plus(Parts& parts, const std::string& sum, const std::string& term) {
  return term.empty() ? sum
                      : parts.add("Add", {sum, cast_to(parts, term, parts.type(sum).real_dtype())});
}

std::string slice(Parts& parts, const std::string& name, size_t axis, int64_t first, int64_t last) {
  return first == 0 && last == parts.shape(name).at(axis)
             ? name
             : add_slice(parts, name, axis, first, last);
}

std::string dequantised(Parts& parts, const std::string& codes, const std::string& scale,
                        const std::string& zero_point) {
  const DType type = parts.type(scale).real_dtype();
  std::string centred = converted_to(parts, codes, type);
  if (!zero_point.empty()) {
    centred = parts.add("Sub", {centred, converted_to(parts, zero_point, type)});
  }
  return parts.add("Mul", {centred, scale});
}

}  // namespace opsweep::microsoft
