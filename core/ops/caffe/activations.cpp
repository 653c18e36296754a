#include <cmath>

#include "core/ops/caffe/layer.h"

namespace opsweep::caffe {
namespace {

float real_of(const NodeView& node, std::string_view name) {
  return static_cast<float>(node.real(name));
}

/// A layer that is one standard operator.
bool define_as(const std::string& type, const std::string& standard, const std::string& settings) {
  return define(
      type, {settings}, {.family = "unary", .infer = like_input},
      [standard](auto&, Parts& parts) -> Names { return {parts.add(standard, {parts.input(0)})}; });
}

/// A function of each element.
bool define_function(const std::string& type, const std::string& settings,
                     std::vector<AttributeSpec> attributes, const Expansion& expansion,
                     Domain domain = {}) {
  return define(type, {settings},
                {.operands = {{.name = "input", .domain = domain}},
                 .attributes = std::move(attributes),
                 .infer = like_input},
                expansion);
}

std::string add_rectifier(Parts& parts, const std::string& input, float slope) {
  return slope == 0 ? parts.add("Relu", {input})
                    : parts.add("LeakyRelu", {input}, {{"alpha", slope}});
}

std::string add_argument(const NodeView& node, Parts& parts) {
  return add_affine(parts, parts.input(0), node.real("scale"), node.real("shift"));
}

Names expand_exp(const NodeView& node, Parts& parts) {
  const double base = node.real("base");
  node.require(base == -1 || base > 0, "base is {}, neither positive nor -1", base);
  const std::string argument = add_argument(node, parts);
  return {base == -1 ? parts.add("Exp", {argument})
                     : parts.add("Pow", {parts.scalar(base), argument})};
}

Names expand_log(const NodeView& node, Parts& parts) {
  const double base = node.real("base");
  node.require(base == -1 || (base > 0 && base != 1), "base is {}, which no logarithm has", base);
  const std::string natural = parts.add("Log", {add_argument(node, parts)});
  return {base == -1 ? natural
                     : parts.add("Div", {natural, parts.add("Log", {parts.scalar(base)})})};
}

Names expand_power(const NodeView& node, Parts& parts) {
  const std::string argument = add_argument(node, parts);
  const double power = node.real("power");
  return {power == 1 ? argument : parts.add("Pow", {argument, parts.scalar(power)})};
}

Names expand_threshold(const NodeView& node, Parts& parts) {
  const std::string above =
      parts.add("Greater", {parts.input(0), parts.scalar(node.real("threshold"))});
  return {parts.add("Where", {above, parts.scalar(1), parts.scalar(0)})};
}

std::vector<Shape> prelu_blobs(const NodeView& node) {
  node.require(node.rank(0) >= 2, "the input has rank {}, below 2", node.rank(0));
  return {node.integer("channel_shared") != 0 ? Shape{} : Shape{node.shape(0)[1]}};
}

Names expand_prelu(const NodeView& node, Parts& parts) {
  node.require(node.rank(0) >= 2, "the input has rank {}, below 2", node.rank(0));
  Shape slopes(node.rank(0) - 1, 1);
  slopes[0] = node.input(1).elements();
  return {parts.add("PRelu", {parts.input(0), parts.reshape(parts.input(1), slopes)})};
}

Names expand_crelu(const NodeView& node, Parts& parts) {
  const float slope = real_of(node, "negative_slope");
  return {parts.add("Concat",
                    {add_rectifier(parts, parts.input(0), slope),
                     add_rectifier(parts, parts.add("Neg", {parts.input(0)}), slope)},
                    {{"axis", node.integer("concat_axis")}})};
}

const bool registered =
    define_as("AbsVal", "Abs", "") && define_as("BNLL", "Softplus", "") &&
    define_as("Sigmoid", "Sigmoid", "sigmoid_param") && define_as("TanH", "Tanh", "tanh_param") &&
    define_function(
        "ReLU", "relu_param", {{"negative_slope", 0.0F}},
        [](auto& node, Parts& parts) -> Names {
          return {add_rectifier(parts, parts.input(0), real_of(node, "negative_slope"))};
        }) &&
    // At inference the random slope is its mean.
    define_function("RReLU", "rrelu_param", {{"lower", 1.0F / 8}, {"upper", 1.0F / 3}},
                    [](auto& node, Parts& parts) -> Names {
                      const float slope = (real_of(node, "lower") + real_of(node, "upper")) / 2;
                      return {add_rectifier(parts, parts.input(0), slope)};
                    }) &&
    define_function(
        "ELU", "elu_param", {{"alpha", 1.0F}},
        [](auto& node, Parts& parts) -> Names {
          return {parts.add("Elu", {parts.input(0)}, {{"alpha", real_of(node, "alpha")}})};
        }) &&
    define_function("Exp", "exp_param", {{"base", -1.0F}, {"scale", 1.0F}, {"shift", 0.0F}},
                    expand_exp) &&
    define_function("Log", "log_param", {{"base", -1.0F}, {"scale", 1.0F}, {"shift", 0.0F}},
                    expand_log, {0.125, 8}) &&
    define_function("Power", "power_param", {{"power", 1.0F}, {"scale", 1.0F}, {"shift", 0.0F}},
                    expand_power, {0.125, 4}) &&
    define_function("Threshold", "threshold_param", {{"threshold", 0.0F}}, expand_threshold) &&
    define("PReLU", {"prelu_param", 1, prelu_blobs},
           {.operands = {{"input"}, {.name = "slope", .domain = {-1, 1}}},
            .attributes = {{"channel_shared", 0}}},
           expand_prelu) &&
    define("CReLU", {"crelu_param"}, {.attributes = {{"negative_slope", 0.0F}, {"concat_axis", 1}}},
           expand_crelu);

}  // namespace
}  // namespace opsweep::caffe
