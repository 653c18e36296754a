// An activation of one input, times the other.

#include "core/ops/composite.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

Operator gated_unit(int since, AttributeSpec attribute) {
  return {.family = "gated_unit",
          .versions = {since},
          .operands = {{"a"}, {"b"}},
          .attributes = {std::move(attribute)},
          .types = floats_with_bfloat_from(since),
          .infer = [](const NodeView& node) {
            require_shape(node, 1, node.shape(0));
            return like_input(node);
          }};
}

/// The activation takes the unit's attributes.
Expansion gated_by(const std::string& activation) {
  return [activation](const NodeView& node, Parts& parts) {
    const std::string gate = parts.add(activation, {parts.input(0)}, node.node().attributes);
    return std::vector{parts.add("Mul", {gate, parts.input(1)})};
  };
}

const bool registered =
    operators().add({
        {"GeGLU", gated_unit(29, {"approximate", std::string("none"), {"none", "tanh"}})},
        {"SwiGLU", gated_unit(28, {"alpha", 1.0F})},
    }) &&
    expansions().add({{"GeGLU", gated_by("Gelu")}, {"SwiGLU", gated_by("Swish")}});

}  // namespace
}  // namespace opsweep
