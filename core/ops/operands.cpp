#include "core/ops/operands.h"

#include <algorithm>
#include <utility>

namespace opsweep {

std::vector<TypesSince> movable_types() { return {{types::classic}, {types::bfloat, 13}}; }

std::vector<TypesSince> low_bit_types(std::vector<TypesSince> others, int since, TypeSet among) {
  for (const DType type : (among & types::low_bit).members()) {
    others.push_back({{type}, std::max(since, traits_of(type).first_opset)});
  }
  return others;
}

std::vector<TypesSince> floats_with_bfloat_from(int opset) {
  return {{types::ieee}, {types::bfloat, opset}};
}

Operand typed_parameter(std::string name, TypeSet types, Arity arity, int since) {
  return {std::move(name), OperandKind::parameter, arity, since, {}, types};
}

Operand float_parameter(std::string name, Domain domain, Arity arity) {
  return {std::move(name), OperandKind::parameter, arity, 1, domain, types::ieee | types::bfloat};
}

bool flag_of(const NodeView& node, std::string_view name) {
  return node.find(name) != nullptr && node.integer(name) != 0;
}

std::vector<size_t> distinct_axes(const NodeView& node, const std::vector<int64_t>& axes,
                                  int64_t rank) {
  std::vector<size_t> result;
  for (const int64_t spelled : axes) {
    const size_t axis = node.normalised_axis(spelled, rank);
    node.require(std::ranges::count(result, axis) == 0, "axis {} is listed twice", axis);
    result.push_back(axis);
  }
  return result;
}

void require_shape(const NodeView& node, size_t i, const Shape& shape) {
  if (node.has_input(i) && node.shape(i) != shape) {
    node.require(false, "input '{}' is {}, not {}", node.op().operand(i).name,
                 to_string(node.shape(i)), to_string(shape));
  }
}

Node with_lists_as_inputs(const NodeView& node, Graph& into,
                          std::initializer_list<const char*> names) {
  Node upgraded = node.node();
  for (const char* name : names) {
    if (upgraded.attributes.erase(name) > 0) {
      upgraded.inputs.push_back(into.add_constant(name, Tensor::of_list(node.integers(name))));
    }
  }
  return upgraded;
}

std::vector<Node> on_reshaped_input(const NodeView& node, Graph& into, Node middle,
                                    const Shape& shape) {
  const auto reshaped = [&](const std::string& stem) {
    std::string name = into.unused_name(stem + "_reshaped");
    into.values[name].type = {node.input(0).real_dtype(), shape};
    return name;
  };
  const auto reshape = [&](const std::string& from, const Shape& sizes, const std::string& to) {
    return Node{"Reshape_" + to,
                "Reshape",
                {from, into.add_constant("shape", Tensor::of_list(sizes))},
                {to}};
  };
  const std::string input = std::exchange(middle.inputs[0], reshaped(middle.inputs[0]));
  const std::string output = std::exchange(middle.outputs[0], reshaped(middle.outputs[0]));
  return {reshape(input, shape, middle.inputs[0]), middle,
          reshape(middle.outputs[0], node.shape(0), output)};
}

}  // namespace opsweep
