#include "core/ops/transformer/causal_conv.h"

#include "core/ops/operands.h"
#include "core/ops/transformer/heads.h"

namespace opsweep {
namespace {

OutputTypes infer_causal_conv(const NodeView& node) {
  using namespace causal_conv_input;
  const CausalConv sizes = causal_conv_of(node);
  const Shape state{sizes.batch, sizes.channels, sizes.history()};
  require_shape(node, weights, {sizes.channels, 1, sizes.kernel});
  require_shape(node, bias, {sizes.channels});
  require_shape(node, past_state, state);
  require_type_of(node, bias, x);
  return {like_input(node)[0], {node.input(x).real_dtype(), state}};
}

const bool registered = operators().add({
    {"CausalConvWithState",
     {.family = "causal_conv",
      .versions = {27, 29},
      .operands = {{"input"},
                   {.name = "weights", .kind = OperandKind::weights, .domain = {-1, 1}},
                   float_parameter("bias", {-2, 2}, Arity::optional),
                   {.name = "past_state", .arity = Arity::optional}},
      .attributes = {{"activation", "none", {"none", "silu", "swish"}},
                     {.name = "dilation", .initial = 1, .since = 29}},
      .types = {{{DType::float32, DType::float16, DType::bfloat16}}},
      .infer = infer_causal_conv,
      .features =
          {{"batch", "number of samples", [](auto& n) { return causal_conv_of(n).batch; }, 1},
           {"channels", "number of channels", [](auto& n) { return causal_conv_of(n).channels; },
            1},
           {"sequence", "number of new positions", [](auto& n) { return causal_conv_of(n).length; },
            1},
           {"kernel", "number of taps", [](auto& n) { return causal_conv_of(n).kernel; }, 1}},
      .terms = [](auto& node) { return causal_conv_of(node).kernel; }}},
});

}  // namespace

CausalConv causal_conv_of(const NodeView& node) {
  node.require(node.rank(0) == 3 && node.rank(1) == 3,
               "the input and the weights have ranks {} and {}, not 3", node.rank(0), node.rank(1));
  node.require(node.shape(1)[2] > 0, "the kernel has no taps");
  const Shape& input = node.shape(0);
  const int64_t kernel = node.shape(1)[2];
  const int64_t dilation = node.has("dilation") ? node.integer("dilation") : 1;
  node.require(dilation > 0, "dilation is {}, below 1", dilation);
  element_count(Shape{kernel - 1, dilation});  // throws for a history that overflows
  return {input[0], input[1], input[2], kernel, node.text("activation") != "none", dilation};
}

}  // namespace opsweep
