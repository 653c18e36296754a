#include "core/ops/convolution.h"

#include <numeric>

#include "core/ops/operands.h"
#include "core/ops/window.h"

namespace opsweep {

void require_grouped_weights(const NodeView& node) {
  const Shape& input = node.shape(0);
  const Shape& weights = node.shape(1);
  const int64_t groups = node.integer("group");
  node.require(groups > 0 && weights[0] % groups == 0 && input[1] % groups == 0 &&
                   input[1] / groups == weights[1],
               "weights {} in {} groups do not fit the input {}", to_string(weights), groups,
               to_string(input));
}

namespace {

OutputTypes infer_conv(const NodeView& node) {
  const Window window = window_of(node);
  const Shape& input = node.shape(0);
  const Shape& weights = node.shape(1);
  require_grouped_weights(node);
  node.require(!node.has_input(2) || node.shape(2) == Shape{weights[0]},
               "the bias must hold one value for each of the {} output channels", weights[0]);
  return with_shape(node, output_shape({input[0], weights[0]}, window));
}

OutputTypes infer_conv_transpose(const NodeView& node) {
  const Window window = transposed_window_of(node);
  const Shape& input = node.shape(0);
  const Shape& weights = node.shape(1);
  const int64_t groups = node.integer("group");
  node.require(groups > 0 && input[1] % groups == 0 && input[1] == weights[0],
               "weights {} in {} groups do not fit the input {}", fmt::join(weights, "x"), groups,
               fmt::join(input, "x"));
  const int64_t filters = element_count(Shape{weights[1], groups});
  require_shape(node, 2, {filters});
  return with_shape(node, output_shape({input[0], filters}, window));
}

/// Only some of the taps meet an input at any one output.
int64_t transposed_terms(const NodeView& node) {
  int64_t terms = node.shape(1)[0] / node.integer("group");
  for (const WindowAxis& axis : transposed_window_of(node)) {
    terms *= ceil_div(axis.kernel, axis.stride / std::gcd(axis.stride, axis.dilation));
  }
  return terms;
}

Feature output_padding(const char* name, size_t position) {
  return {name, "output padding along the axis",
          [position](const NodeView& node) {
            return from_end(node.has("output_padding") ? node.integers("output_padding")
                                                       : Shape(node.rank(0) - 2),
                            position);
          },
          0};
}

const bool registered = operators().add({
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
    {"ConvTranspose",
     {.family = "transposed_convolution",
      .versions = {1, 11, 22},
      .operands = {{"input"},
                   {"weights", OperandKind::weights},
                   {"bias", OperandKind::bias, Arity::optional}},
      .attributes = with_window_attributes(
          {{"dilations"}, {"group", 1}, {"output_padding"}, {"output_shape"}}),
      .types = floats_with_bfloat_from(22),
      .infer = infer_conv_transpose,
      .features = with_window_features(
          {{"kernel.c", "input channels in one group",
            [](auto& node) { return node.shape(1)[0] / node.integer("group"); }, 1},
           {"kernel.n", "output channels in one group", [](auto& node) { return node.shape(1)[1]; },
            1},
           output_padding("output_padding.d", 3),
           output_padding("output_padding.h", 2),
           output_padding("output_padding.w", 1)},
          transposed_window_of),
      .terms = transposed_terms,
      // With groups, no axis of the weights runs over all the output channels.
      .weight_axis = [](auto& node) { return node.integer("group") == 1 ? 1 : -1; }}},
});

}  // namespace
}  // namespace opsweep
