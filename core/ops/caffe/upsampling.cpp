#include "core/ops/caffe/layer.h"

namespace opsweep::caffe {
namespace {

/// `stem`_h or `stem`_w if the node has it, otherwise `both`.
int64_t along_axis(const NodeView& node, const std::string& stem, char letter,
                   std::string_view both) {
  const std::string own = stem + '_' + letter;
  return node.integer(node.has(own) ? own : both);
}

/// Writes each value where its mask says, counted within one plane of `height` by `width`.
std::string add_unpooling(const NodeView& node, Parts& parts, int64_t height, int64_t width) {
  const Shape& input = node.shape(0);
  node.require(node.shape(1) == input, "the mask differs from the input in shape");
  node.require(height > 0 && width > 0, "its output is empty");
  const Shape planes{input[0], input[1], element_count(Shape{height, width})};
  const Shape values{input[0], input[1], input[2] * input[3]};
  const std::string zeros = parts.add("Expand", {parts.scalar(0), parts.list(planes)});
  const std::string scattered = parts.add(
      "ScatterElements",
      {zeros, parts.reshape(parts.input(1), values), parts.reshape(parts.input(0), values)},
      {{"axis", 2}});
  return parts.reshape(scattered, {input[0], input[1], height, width});
}

Names expand_max_unpool(const NodeView& node, Parts& parts) {
  node.require(node.rank(0) == 4, "the input has rank {}, not 4", node.rank(0));
  const auto size = [&](size_t axis, char letter) {
    return element_count(
               Shape{node.shape(0)[axis] - 1, along_axis(node, "stride", letter, "stride")}) +
           along_axis(node, "kernel", letter, "kernel_size") -
           2 * along_axis(node, "pad", letter, "pad");
  };
  return {add_unpooling(node, parts, size(2, 'h'), size(3, 'w'))};
}

int64_t factor(const NodeView& node, char letter) {
  const int64_t value = along_axis(node, "scale", letter, "scale");
  node.require(1 <= value && value <= 1 << 24, "its scale is {}, outside [1, 2^24]", value);
  return value;
}

/// With one bottom it repeats pixels. With a mask, as in SegNet, it undoes a pooling.
Names expand_upsample(const NodeView& node, Parts& parts) {
  node.require(node.rank(0) >= 3, "the input has rank {}, below 3", node.rank(0));
  if (node.has_input(1)) {
    node.require(node.rank(0) == 4, "the input has rank {}, not 4", node.rank(0));
    const auto size = [&](size_t axis, char letter) {
      const std::string given = fmt::format("upsample_{}", letter);
      return node.has(given) ? node.integer(given)
                             : element_count(Shape{node.shape(0)[axis], factor(node, letter)}) -
                                   node.integer(fmt::format("pad_out_{}", letter));
    };
    return {add_unpooling(node, parts, size(2, 'h'), size(3, 'w'))};
  }
  std::vector<double> scales(node.rank(0), 1);
  scales.end()[-2] = static_cast<double>(factor(node, 'h'));
  scales.end()[-1] = static_cast<double>(factor(node, 'w'));
  return {parts.add("Resize",
                    {parts.input(0), "",
                     parts.constant(Tensor::of_reals(DType::float32, {node.rank(0)}, scales))},
                    {{"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}})};
}

const bool registered =
    define("MaxUnpool", {"pooling_param"},
           {.operands = {{"input"}, {"mask", OperandKind::parameter}},
            .attributes = {{"kernel_size", 2},
                           {"kernel_h"},
                           {"kernel_w"},
                           {"stride", 1},
                           {"stride_h"},
                           {"stride_w"},
                           {"pad", 0},
                           {"pad_h"},
                           {"pad_w"}}},
           expand_max_unpool) &&
    define("Upsample", {"upsample_param"},
           {.operands = {{"input"}, {"mask", OperandKind::parameter, Arity::optional}},
            .attributes = {{"scale", 2},
                           {"scale_h"},
                           {"scale_w"},
                           {"upsample_h"},
                           {"upsample_w"},
                           {"pad_out_h", 0},
                           {"pad_out_w", 0}},
            .effect = Effect::selects,
            .features = {{"scale.h", "the factor along the height",
                          [](auto& node) { return factor(node, 'h'); }, 1},
                         {"scale.w", "the factor along the width",
                          [](auto& node) { return factor(node, 'w'); }, 1}}},
           expand_upsample);

}  // namespace
}  // namespace opsweep::caffe
