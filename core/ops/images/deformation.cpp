#include "core/ops/convolution.h"
#include "core/ops/operands.h"
#include "core/ops/window.h"

namespace opsweep {
namespace {

OutputTypes infer_deform_conv(const NodeView& node) {
  const Window window = window_of(node);
  const Shape& input = node.shape(0);
  const Shape& weights = node.shape(1);
  require_grouped_weights(node);
  const int64_t offset_groups = node.integer("offset_group");
  node.require(offset_groups > 0 && input[1] % offset_groups == 0,
               "offset_group {} does not divide {} channels", offset_groups, input[1]);
  const int64_t samples =
      element_count(Shape{offset_groups, element_count(weights, 2, weights.size())});
  require_shape(node, 2, output_shape({input[0], samples * std::ssize(window)}, window));
  require_shape(node, 3, {weights[0]});
  require_shape(node, 4, output_shape({input[0], samples}, window));
  for (const size_t i : {2, 3, 4}) {
    node.require(!node.has_input(i) || node.input(i).real_dtype() == node.input(0).real_dtype(),
                 "'{}' must have the input's type", node.op().operand(i).name);
  }
  return with_shape(node, output_shape({input[0], weights[0]}, window));
}

OutputTypes infer_affine_grid(const NodeView& node) {
  Shape shape = node.data(1).integers();
  node.require(node.rank(1) == 1 && (shape.size() == 4 || shape.size() == 5),
               "size must list 4 or 5 dimensions");
  const int64_t axes = std::ssize(shape) - 2;
  require_shape(node, 0, {shape[0], axes, axes + 1});
  shape.erase(shape.begin() + 1);
  shape.push_back(axes);
  return with_shape(node, shape);
}

const bool registered = operators().add({
    {"DeformConv",
     {.family = "deform_conv",
      .versions = {19, 22},
      .operands = {{"input"},
                   {"weights", OperandKind::weights},
                   float_parameter("offset", {-2, 2}),
                   float_parameter("bias", {}, Arity::optional),
                   float_parameter("mask", {0, 1}, Arity::optional)},
      .attributes = {{"dilations"},
                     {"group", 1},
                     {"kernel_shape"},
                     {"offset_group", 1},
                     {"pads"},
                     {"strides"}},
      .types = floats_with_bfloat_from(22),
      .infer = infer_deform_conv,
      .features = with_window_features({}),
      .terms = [](auto& node) { return element_count(node.shape(1), 1, node.rank(1)); }}},
    {"AffineGrid",
     {.family = "affine_grid",
      .versions = {20},
      .operands = {{.name = "theta", .domain = {-2, 2}}, typed_parameter("size", {DType::int64})},
      .attributes = {{"align_corners", 0}},
      .types = floats_with_bfloat_from(20),
      .infer = infer_affine_grid,
      .terms = [](auto& node) { return node.shape(0).back(); }}},
});

}  // namespace
}  // namespace opsweep
