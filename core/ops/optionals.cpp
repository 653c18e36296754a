#include "core/ops/optionals.h"

#include "core/ops/operands.h"
#include "core/values.h"

namespace opsweep {
namespace {

/// From opset 18 a tensor or a sequence passes for an optional that holds it.
void require_optional_input(const NodeView& node) {
  node.require(node.opset() >= 18 || node.input(0).is_optional,
               "its input must be an optional before opset 18");
}

OutputTypes infer_get_element(const NodeView& node) {
  require_optional_input(node);
  TensorType type = unquantised_type(node.input(0));
  type.is_optional = false;
  return {type};
}

OutputTypes infer_has_element(const NodeView& node) {
  require_optional_input(node);
  return {{DType::boolean}};
}

Operator optional_operator(const char* family, std::vector<int> versions, Operand input,
                           OutputTypes (*infer)(const NodeView&),
                           std::vector<AttributeSpec> attributes = {}) {
  input.sequences_since = 15;
  return {.family = family,
          .versions = std::move(versions),
          .operands = {std::move(input)},
          .attributes = std::move(attributes),
          .types = low_bit_types({{types::classic}, {types::bfloat, 28}}, 28),
          .infer = infer,
          .structural = true,
          .states_sizes = true};
}

const bool registered = operators().add({
    {"Optional",
     optional_operator("optional", {15, 28}, {.name = "input", .arity = Arity::optional},
                       [](const NodeView& node) { return OutputTypes{optional_type_of(node)}; },
                       {{"type"}})},
    {"OptionalGetElement",
     optional_operator("optional_get_element", {15, 18, 28},
                       {.name = "input", .optionals_since = 15}, infer_get_element)},
    {"OptionalHasElement",
     optional_operator("optional_has_element", {15, 18, 28},
                       {.name = "input", .arity = Arity::optional, .optionals_since = 15},
                       infer_has_element)},
});

}  // namespace

TensorType optional_type_of(const NodeView& node) {
  const TensorType* named = std::get_if<TensorType>(node.find("type"));
  node.require(node.has_input(0) || named != nullptr, "needs an input or the attribute 'type'");
  TensorType type = node.has_input(0) ? unquantised_type(node.input(0)) : *named;
  type.is_optional = true;
  return type;
}

}  // namespace opsweep
