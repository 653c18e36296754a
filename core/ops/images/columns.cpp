#include "core/ops/images/columns.h"

#include <numeric>

#include "core/ops/explicit_window.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

OutputTypes infer_col2im(const NodeView& node) {
  const Window window = column_window_of(node);
  const Shape& input = node.shape(0);
  const int64_t taps = element_count(along(window, &WindowAxis::kernel));
  const int64_t blocks = element_count(along(window, &WindowAxis::output));
  node.require(input.size() == 3 && input[1] % taps == 0 && input[2] == blocks,
               "the input is {}, not images x (channels x {} taps) x {} blocks", to_string(input),
               taps, blocks);
  Shape shape = along(window, &WindowAxis::input);
  shape.insert(shape.begin(), {input[0], input[1] / taps});
  return with_shape(node, shape);
}

/// The most blocks that cover one pixel.
int64_t overlapping_blocks(const NodeView& node) {
  int64_t blocks = 1;
  for (const WindowAxis& axis : column_window_of(node)) {
    const int64_t period = axis.stride / std::gcd(axis.stride, axis.dilation);
    blocks *= std::min(ceil_div(axis.kernel, period), axis.output);
  }
  return blocks;
}

const bool registered = operators().add({
    {"Col2Im",
     {.family = "col2im",
      .versions = {18},
      .operands = {{"input"},
                   typed_parameter("image_shape", {DType::int64}),
                   typed_parameter("block_shape", {DType::int64})},
      .attributes = {{"dilations"}, {"pads"}, {"strides"}},
      .types = {{types::all}},
      .infer = infer_col2im,
      .features = with_window_features({}, column_window_of),
      .terms = overlapping_blocks}},
});

}  // namespace

Window column_window_of(const NodeView& node) {
  node.require(node.rank(1) == 1 && node.shape(1)[0] > 0, "image_shape must be a list of sizes");
  require_shape(node, 2, node.shape(1));
  return window_over(node, node.data(1).integers(), node.data(2).integers());
}

}  // namespace opsweep
