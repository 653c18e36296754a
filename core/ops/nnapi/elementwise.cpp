#include "core/formats/onnx_types.h"
#include "core/ops/binary.h"
#include "core/ops/nnapi/operation.h"

namespace opsweep::nnapi {
namespace {

std::string add_cast(Parts& parts, const std::string& input, DType to) {
  return parts.add("Cast", {input}, {{"to", onnx_type(to)}});
}

/// The standard operator of the same inputs and attributes.
Formula standard(const std::string& op) {
  return [op](const NodeView& node, Parts& parts) {
    return parts.add(op, node.node().inputs, node.node().attributes);
  };
}

Operator function(Domain domain = {}, TypeSet types = floats) {
  return {
      .family = "function", .operands = {{.name = "input", .domain = domain}}, .types = {{types}}};
}

bool define_clamp(const std::string& name, const std::string& activation) {
  Operator op = function({-8, 8});
  op.effect = Effect::selects;
  return define(name, std::move(op), [activation](auto&, Parts& parts) {
    return add_activation(parts, parts.input(0), activation);
  });
}

Operator elu() {
  Operator op = function();
  op.attributes = {{"alpha", 1.0F}};
  return op;
}

Operator pair(TypeSet types, Domain a = {}, Domain b = {}) {
  return {.family = "pair",
          .operands = {{.name = "a", .domain = a}, {.name = "b", .domain = b}},
          .types = {{types}},
          .features = broadcast_features()};
}

Operator extreme() {
  Operator op = pair(numbers);
  op.effect = Effect::selects;
  return op;
}

/// NNAPI rounds a quotient of integers down, and ONNX towards zero.
std::string divide(const NodeView& node, Parts& parts) {
  const std::string a = parts.input(0);
  const std::string b = parts.input(1);
  std::string quotient = parts.add("Div", {a, b});
  if (is_float(node.input(0).real_dtype())) {
    return quotient;
  }
  const std::string zero = parts.scalar(0);
  const std::string rest = parts.add("Sub", {a, parts.add("Mul", {quotient, b})});
  const auto opposed = [&](const std::string& negative, const std::string& positive) {
    return parts.add("And",
                     {parts.add("Less", {negative, zero}), parts.add("Less", {zero, positive})});
  };
  const std::string too_high = parts.add("Or", {opposed(rest, b), opposed(b, rest)});
  return parts.add("Sub", {quotient, add_cast(parts, too_high, node.input(0).dtype)});
}

bool define_arithmetic(const std::string& name, const Formula& formula, Domain b = {}) {
  Operator op = pair(numbers, {}, b);
  op.attributes = {activation_attribute()};
  return define(name, std::move(op), [formula](const NodeView& node, Parts& parts) {
    return add_activation(parts, formula(node, parts), node.text("activation"));
  });
}

Formula of_pair(const std::string& op) {
  return [op](auto&, Parts& parts) { return parts.add(op, {parts.input(0), parts.input(1)}); };
}

bool define_comparison(const std::string& name, const std::string& op, bool negated = false) {
  return define(name, pair(anything), [=](const NodeView& node, Parts& parts) {
    Names inputs = node.node().inputs;
    if (node.input(0).dtype == DType::boolean && op != "Equal") {
      inputs = {add_cast(parts, inputs[0], DType::int32), add_cast(parts, inputs[1], DType::int32)};
    }
    const std::string result = parts.add(op, inputs);
    return negated ? parts.add("Not", {result}) : result;
  });
}

/// Here the input broadcasts too.
std::string prelu(const NodeView& node, Parts& parts) {
  const Shape shape = broadcast_shape(node);
  const std::string input = shape == node.shape(0)
                                ? parts.input(0)
                                : parts.add("Expand", {parts.input(0), parts.list(shape)});
  return parts.add("PRelu", {input, parts.input(1)});
}

/// It casts the codes of an 8-bit tensor and ignores their scale, so they are plain values here.
/// Android saturates an integer that it narrows to 8 bits.
std::string cast(const NodeView& node, Parts& parts) {
  node.require(!node.input(0).quantisation, "casts plain values, not codes with a scale");
  const DType to = parse_dtype(node.text("to")).value();
  std::string input = parts.input(0);
  if (node.input(0).dtype == DType::int32 && (to == DType::uint8 || to == DType::int8)) {
    input = parts.add("Clip", {input, parts.scalar(static_cast<double>(lowest_of(to))),
                               parts.scalar(static_cast<double>(highest_of(to)))});
  }
  return add_cast(parts, input, to);
}

/// TFLite also changes one quantisation to another with it.
std::string quantise(const NodeView& node, Parts& parts) {
  return node.input(0).quantisation ? parts.add("Identity", {parts.input(0)})
                                    : add_cast(parts, parts.input(0), DType::float32);
}

std::string convert(const NodeView& node, Parts& parts) {
  return add_cast(parts, parts.input(0), parse_dtype(node.text("to")).value());
}

constexpr Domain positive{0.125, 8};

const bool registered =
    define("ABS", function({}, numbers), standard("Abs")) &&
    define("NEG", function({}, numbers), standard("Neg")) &&
    define("ELU", elu(), standard("Elu")) && define("EXP", function(), standard("Exp")) &&
    define("FLOOR", function(), standard("Floor")) &&
    define("HARD_SWISH", function(), standard("HardSwish")) &&
    define("LOG", function(positive), standard("Log")) &&
    define("LOGICAL_NOT", function({}, types::boolean), standard("Not")) &&
    define("LOGISTIC", function({-8, 8}), standard("Sigmoid")) &&
    define("SIN", function(), standard("Sin")) &&
    define("SQRT", function({0, 8}), standard("Sqrt")) &&
    define("TANH", function(), standard("Tanh")) &&
    define("RSQRT", function(positive),
           [](auto&, Parts& parts) {
             return parts.add("Reciprocal", {parts.add("Sqrt", {parts.input(0)})});
           }) &&
    define_clamp("RELU", "relu") && define_clamp("RELU1", "relu1") &&
    define_clamp("RELU6", "relu6") && define_arithmetic("ADD", of_pair("Add")) &&
    define_arithmetic("SUB", of_pair("Sub")) && define_arithmetic("MUL", of_pair("Mul")) &&
    define_arithmetic("DIV", divide, {.excludes_zero = true}) &&
    define("MAXIMUM", extreme(), standard("Max")) &&
    define("MINIMUM", extreme(), standard("Min")) &&
    define("POW", pair(floats, {0.25, 4}, {-3, 3}), standard("Pow")) &&
    define("PRELU", pair(floats, {}, {-1, 1}), prelu) &&
    define("LOGICAL_AND", pair(types::boolean), standard("And")) &&
    define("LOGICAL_OR", pair(types::boolean), standard("Or")) &&
    define_comparison("EQUAL", "Equal") && define_comparison("NOT_EQUAL", "Equal", true) &&
    define_comparison("GREATER", "Greater") &&
    define_comparison("GREATER_EQUAL", "GreaterOrEqual") && define_comparison("LESS", "Less") &&
    define_comparison("LESS_EQUAL", "LessOrEqual") &&
    define("CAST",
           {.attributes = {{"to",
                            "int32",
                            {"int32", "float32", "float16", "uint8", "int8", "int64", "bool"}}},
            .types = {{anything | TypeSet{DType::uint8, DType::int8}}}},
           cast) &&
    define("QUANTIZE", {}, quantise) &&
    define("DEQUANTIZE", {.attributes = {{"to", "float32", {"float32", "float16"}}}}, convert);

}  // namespace
}  // namespace opsweep::nnapi
