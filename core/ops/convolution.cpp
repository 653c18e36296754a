#include "core/ops/window.h"

namespace opsweep {
namespace {

OutputTypes infer_conv(const NodeView& node) {
  const Window window = window_of(node);
  const Shape& input = node.shape(0);
  const Shape& weights = node.shape(1);
  const int64_t groups = node.integer("group");
  node.require(groups > 0 && weights[0] % groups == 0 && input[1] % groups == 0 &&
                   input[1] / groups == weights[1],
               "weights {} in {} groups do not fit the input {}", to_string(weights), groups,
               to_string(input));
  node.require(!node.has_input(2) || node.shape(2) == Shape{weights[0]},
               "the bias must hold one value for each of the {} output channels", weights[0]);
  return with_shape(node, output_shape({input[0], weights[0]}, window));
}

const bool declared = operators().add({
    {"Conv",
     {.family = "convolution",
      .versions = {1, 11, 22},
      .operands = {{"input"},
                   {"weights", OperandKind::weights},
                   {"bias", OperandKind::bias, Arity::optional}},
      .attributes = with_window_attributes({{"dilations"}, {"group", 1}}),
      .types = {{types::ieee}, {types::bfloat, 22}},
      .infer = infer_conv,
      .features = with_window_features({
          {"kernel.c", "input channels in one group", [](auto& node) { return node.shape(1)[1]; },
           1},
          {"kernel.n", "output channels in one group",
           [](auto& node) { return node.shape(1)[0] / node.integer("group"); }, 1},
      }),
      .terms = [](auto& node) { return element_count(node.shape(1), 1, node.rank(1)); },
      .weight_axis = [](auto&) { return 0; }}},
});

}  // namespace
}  // namespace opsweep
