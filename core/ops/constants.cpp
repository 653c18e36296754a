#include "core/ops/constants.h"

#include "core/ops/operands.h"
#include "core/sparse.h"

namespace opsweep {
namespace {

/// A sparse tensor is held as three attributes, of which this one gives the values.
Tensor sparse_constant(const NodeView& node) {
  const Tensor& values = node.tensor("sparse_value");
  const Tensor& indices = node.tensor("sparse_value.indices");
  const Shape& shape = node.integers("sparse_value.dims");
  try {
    return densified(values, indices, shape);
  } catch (const InputError& error) {
    throw InputError("{} (Constant): sparse_value: {}", node.node().name, error.what());
  }
}

OutputTypes infer_constant(const NodeView& node) {
  if (node.has("sparse_value")) {
    return {{node.tensor("sparse_value").dtype(), node.integers("sparse_value.dims")}};
  }
  return {constant_value(node).type()};
}

OutputTypes infer_constant_of_shape(const NodeView& node) {
  node.require(node.tensor("value").size() == 1, "value must hold one element");
  return {{node.tensor("value").dtype(), node.data(0).integers()}};
}

const bool registered = operators().add({
    {"Constant",
     {.family = "constant",
      .versions = {1, 9, 11, 12, 13, 19, 21, 23, 24, 25},
      .attributes = {{"value"},
                     {.name = "sparse_value", .since = 11},
                     {.name = "sparse_value.indices", .since = 11},
                     {.name = "sparse_value.dims", .since = 11},
                     {.name = "value_float", .since = 12},
                     {.name = "value_floats", .since = 12},
                     {.name = "value_int", .since = 12},
                     {.name = "value_ints", .since = 12}},
      .types = low_bit_types({{types::ieee}, {types::classic, 9}, {types::bfloat, 13}}),
      .infer = infer_constant,
      .effect = Effect::constant}},
    {"ConstantOfShape",
     {.family = "constant_of_shape",
      .versions = {9, 20, 21, 23, 24, 25},
      .operands = {{"shape", OperandKind::parameter}},
      .attributes = {{"value", Tensor({DType::float32, {1}})}},
      .types = low_bit_types({{types::classic}, {types::bfloat, 20}}, 20),
      .infer = infer_constant_of_shape,
      .effect = Effect::constant}},
});

}  // namespace

Tensor constant_value(const NodeView& node) {
  if (node.has("sparse_value")) {
    return sparse_constant(node);
  }
  if (node.has("value_float")) {
    return Tensor::of_reals(DType::float32, {}, {node.real("value_float")});
  }
  if (node.has("value_floats")) {
    const std::vector<float>& values = node.reals("value_floats");
    return Tensor::of_reals(DType::float32, {std::ssize(values)}, {values.begin(), values.end()});
  }
  if (node.has("value_int")) {
    return Tensor::of_integers(DType::int64, {}, {node.integer("value_int")});
  }
  return node.has("value_ints") ? Tensor::of_list(node.integers("value_ints"))
                                : node.tensor("value");
}

}  // namespace opsweep
