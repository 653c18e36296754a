#include <algorithm>
#include <cfloat>

#include "core/ops/caffe/layer.h"
#include "core/ops/window.h"

namespace opsweep::caffe {
namespace {

constexpr int64_t largest_setting = int64_t{1} << 30;

/// A setting that is given once, once for each axis, or as `stem`_h and `stem`_w.
Integers per_axis(const NodeView& node, const std::string& stem, const std::string& list,
                  int64_t least) {
  node.require(node.rank(0) >= 3, "the input has rank {}, below 3", node.rank(0));
  const size_t axes = node.rank(0) - 2;
  Integers values = node.find(list) != nullptr ? node.integers(list) : Integers();
  if (node.has(stem + "_h") || node.has(stem + "_w")) {
    node.require(values.empty(), "has both {} and {}_h or {}_w", list, stem, stem);
    values = {node.integer(stem + "_h"), node.integer(stem + "_w")};
  }
  node.require(!values.empty() || stem != "kernel", "needs kernel_size, or kernel_h and kernel_w");
  if (values.size() <= 1) {
    values = Integers(axes, values.empty() ? least : values[0]);
  }
  node.require(values.size() == axes, "{} has {} values for {} axes", list, values.size(), axes);
  for (const int64_t value : values) {
    node.require(least <= value && value <= largest_setting, "{} holds {}, outside [{}, 2^30]",
                 list, value, least);
  }
  return values;
}

bool is_global(const NodeView& node) {
  return node.has("global_pooling") && node.integer("global_pooling") != 0;
}

/// Without the outputs, which the parts work out.
Window window_settings(const NodeView& node) {
  const Integers strides = per_axis(node, "stride", "stride", 1);
  const Integers pads = per_axis(node, "pad", "pad", 0);
  const Integers dilations = per_axis(node, "dilation", "dilation", 1);
  const Shape sizes(node.shape(0).begin() + 2, node.shape(0).end());
  const Integers kernel = is_global(node) ? sizes : per_axis(node, "kernel", "kernel_size", 1);
  Window window;
  for (size_t i = 0; i < sizes.size(); ++i) {
    window.push_back({sizes[i], kernel[i], strides[i], dilations[i], pads[i], pads[i]});
  }
  return window;
}

Attributes standard_attributes(const Window& window) {
  Integers pads = along(window, &WindowAxis::pad_begin);
  pads.resize(2 * window.size());
  std::copy_n(pads.begin(), window.size(), pads.begin() + std::ssize(window));
  return {{"kernel_shape", along(window, &WindowAxis::kernel)},
          {"strides", along(window, &WindowAxis::stride)},
          {"pads", pads}};
}

std::vector<AttributeSpec> with_window_settings(std::vector<AttributeSpec> others) {
  others.insert(others.end(), {{"kernel_size", Integers()},
                               {"stride", Integers()},
                               {"pad", Integers()},
                               {"kernel_h"},
                               {"kernel_w"},
                               {"stride_h"},
                               {"stride_w"},
                               {"pad_h", 0},
                               {"pad_w", 0}});
  return others;
}

int64_t per_group(const NodeView& node, int64_t channels) {
  const int64_t groups = node.integer("group");
  node.require(groups > 0 && channels > 0 && channels % groups == 0,
               "{} channels do not divide into {} groups", channels, groups);
  return channels / groups;
}

FeatureValue feeds_residual_sum(const NodeView& node) {
  const std::string& name = node.node().outputs[0];
  const auto readers = node.graph().consumers(name);
  if (readers.size() != 1 || readers[0]->op != "caffe.Eltwise" || node.graph().is_output(name)) {
    return false;
  }
  const NodeView sum(node.graph(), *readers[0]);
  return sum.text("operation") == "SUM" && sum.input_count() == 2 && sum.is_feature_map(0) &&
         sum.is_feature_map(1) && sum.shape(0) == sum.shape(1) &&
         std::ranges::count(sum.reals("coeff"), 1.0F) == std::ssize(sum.reals("coeff"));
}

bool define_convolution(const std::string& type, const std::string& standard) {
  const bool transposed = standard == "ConvTranspose";
  const auto inputs = [](const NodeView& node) { return per_group(node, node.shape(0)[1]); };
  const auto outputs = [](const NodeView& node) {
    return per_group(node, node.integer("num_output"));
  };
  const auto blobs = [=](const NodeView& node) {
    const Window window = window_settings(node);
    node.require(node.normalised_axis(node.integer("axis"), node.rank(0)) == 1,
                 "has channels on an axis other than 1, which opsweep does not read");
    Shape weights = transposed ? Shape{inputs(node) * node.integer("group"), outputs(node)}
                               : Shape{outputs(node) * node.integer("group"), inputs(node)};
    std::ranges::copy(along(window, &WindowAxis::kernel), std::back_inserter(weights));
    return node.integer("bias_term") != 0 ? std::vector{weights, {node.integer("num_output")}}
                                          : std::vector<Shape>{weights};
  };
  const auto expand = [=](const NodeView& node, Parts& parts) -> Names {
    const Window window = window_settings(node);
    Attributes attributes = standard_attributes(window);
    attributes["dilations"] = along(window, &WindowAxis::dilation);
    attributes["group"] = node.integer("group");
    return {parts.add(standard, {parts.input(0), parts.input(1), parts.input(2)}, attributes)};
  };
  return define(
      type, {"convolution_param", 1, blobs},
      {.family = "caffe.Convolution",
       .operands = {{"input"},
                    {"weights", OperandKind::weights},
                    {"bias", OperandKind::bias, Arity::optional}},
       .attributes = with_window_settings(
           {{"num_output"}, {"bias_term", 1}, {"group", 1}, {"dilation", Integers()}, {"axis", 1}}),
       .features = with_window_features(
           {{"kernel.c", "input channels in one group", inputs, 1},
            {"kernel.n", "output channels in one group", outputs, 1},
            {"output_padding.h", "0, as Caffe has none", [](auto&) { return 0; }, 0},
            {"output_padding.w", "0, as Caffe has none", [](auto&) { return 0; }, 0},
            {"followed_by_residual_add", "the only reader sums two feature maps of one shape",
             feeds_residual_sum}},
           window_settings),
       .terms =
           [=](auto& node) { return inputs(node) * element_count(node.shape(1), 2, node.rank(1)); },
       .weight_axis =
           [=](const NodeView& node) {
             if (!transposed) {
               return 0;
             }
             // In groups, no one axis of the weights counts the output channels.
             return node.integer("group") == 1 ? 1 : -1;
           }},
      expand);
}

/// An average divides by the part of its window that lies in the padded input.
std::string add_pool(Parts& parts, const std::string& input, const std::string& method,
                     Attributes attributes) {
  if (method == "MAX") {
    return parts.add("MaxPool", {input}, attributes);
  }
  attributes["count_include_pad"] = 1;
  const std::string mean = parts.add("AveragePool", {input}, attributes);
  if (method == "AVE") {
    return mean;
  }
  // At inference a stochastic pool weighs each value by itself.
  const std::string squares = parts.add("Mul", {input, input});
  return parts.add("Div", {parts.add("AveragePool", {squares}, attributes),
                           add_affine(parts, mean, 1, FLT_MIN)});
}

Names expand_pooling(const NodeView& node, Parts& parts) {
  const Window window = window_settings(node);
  const std::string& method = node.text("pool");
  node.require(node.rank(0) == 4, "the input has rank {}, not 4", node.rank(0));
  if (is_global(node) && method != "STOCHASTIC" && node.output_count() == 1) {
    return {parts.add(method == "MAX" ? "GlobalMaxPool" : "GlobalAveragePool", {parts.input(0)})};
  }
  const bool round_up = node.text("round_mode") == "CEIL" && node.integer("ceil_mode") != 0;
  const bool padded = window[0].pad_begin > 0 || window[1].pad_begin > 0;
  for (const WindowAxis& axis : window) {
    node.require(axis.pad_begin < axis.kernel, "pads by {}, no less than its kernel",
                 axis.pad_begin);
    node.require(!round_up || padded ||
                     ceil_div(axis.input - axis.kernel, axis.stride) * axis.stride < axis.input,
                 "has a last window outside the input, where Caffe's result is undefined");
  }
  Attributes attributes = standard_attributes(window);
  attributes["ceil_mode"] = round_up ? 1 : 0;
  if (node.output_count() == 1) {
    return {add_pool(parts, parts.input(0), method, attributes)};
  }
  node.require(method == "MAX", "gives a mask only with pool: MAX");
  const Names pooled = parts.add("MaxPool", {parts.input(0)}, attributes, 2);
  // Caffe counts a mask's positions within one plane.
  return {pooled[0],
          parts.add("Mod", {pooled[1], parts.list({element_count(node.shape(0), 2, 4)})})};
}

/// The window of the pyramid's level that has 2^level bins along each axis.
Window pyramid_window(const NodeView& node, int64_t level) {
  Window window;
  for (const int64_t size : {node.shape(0)[2], node.shape(0)[3]}) {
    const int64_t kernel = ceil_div(size, int64_t{1} << level);
    const int64_t pad = ((kernel << level) - size + 1) / 2;
    node.require(pad < kernel, "cannot split {} into {} bins", size, int64_t{1} << level);
    window.push_back({size, kernel, kernel, 1, pad, pad});
  }
  return window;
}

Names expand_pyramid(const NodeView& node, Parts& parts) {
  const int64_t height = node.integer("pyramid_height");
  node.require(node.rank(0) == 4, "the input has rank {}, not 4", node.rank(0));
  node.require(1 <= height && height <= 16, "pyramid_height is {}, outside [1, 16]", height);
  Names levels;
  for (int64_t level = 0; level < height; ++level) {
    Attributes attributes = standard_attributes(pyramid_window(node, level));
    attributes["ceil_mode"] = 1;
    const std::string pooled = add_pool(parts, parts.input(0), node.text("pool"), attributes);
    levels.push_back(height == 1 ? pooled : parts.add("Flatten", {pooled}));
  }
  return {height == 1 ? levels[0] : parts.add("Concat", levels, {{"axis", 1}})};
}

const AttributeSpec pool_method{"pool", "MAX", {"MAX", "AVE", "STOCHASTIC"}};

const bool registered =
    define_convolution("Convolution", "Conv") &&
    define_convolution("Deconvolution", "ConvTranspose") &&
    define("Pooling", {"pooling_param"},
           {.attributes = with_window_settings({pool_method,
                                                {"global_pooling", 0},
                                                {"round_mode", "CEIL", {"CEIL", "FLOOR"}},
                                                {"ceil_mode", 1}}),
            .features = with_window_features({}, window_settings),
            .terms =
                [](auto& node) {
                  return element_count(along(window_settings(node), &WindowAxis::kernel));
                }},
           expand_pooling) &&
    define("SPP", {"spp_param"}, {.attributes = {{"pyramid_height"}, pool_method}}, expand_pyramid);

}  // namespace
}  // namespace opsweep::caffe
