// Operators on codes whose scales and zero points are inputs. Each QLinear one dequantises,
// computes in float32 and quantises.

#include <numeric>

#include "core/ops/microsoft/contrib.h"
#include "core/ops/window.h"

namespace opsweep::microsoft {
namespace {

/// The real values of the codes at input `i`, which its scale and its zero point follow.
std::string reals_at(const NodeView& node, Parts& parts, size_t i) {
  require_one_value(node, i + 1);
  require_one_value(node, i + 2);
  return parts.add("DequantizeLinear", {parts.input(i), parts.input(i + 1), parts.input(i + 2)});
}

/// Quantises by the scale at input `i` and the zero point after it, to the type of input `like`.
Names codes_by(const NodeView& node, Parts& parts, const std::string& reals, size_t i,
               size_t like = 0) {
  require_one_value(node, i);
  require_one_value(node, i + 1);
  require_type_of(node, i + 1, like);
  const std::string zero =
      node.has_input(i + 1) ? parts.input(i + 1) : scalar_like(parts, parts.input(like), 0);
  return {parts.add("QuantizeLinear", {reals, parts.input(i), zero})};
}

/// `operands`, then each of `inputs` with its scale and zero point, then those of the output.
Operator on_codes(std::string family, const Names& inputs,
                  std::vector<AttributeSpec> attributes = {}, std::vector<Operand> operands = {}) {
  const auto add_encoding = [&](const std::string& name) {
    operands.push_back(scale_operand(name + "_scale"));
    operands.push_back(zero_point_operand(name + "_zero_point"));
  };
  for (const std::string& name : inputs) {
    operands.push_back({.name = name, .domain = {-64, 128}});
    add_encoding(name);
  }
  add_encoding("output");
  return {.family = std::move(family),
          .operands = std::move(operands),
          .attributes = std::move(attributes),
          .types = {{byte_codes}}};
}

bool define_binary_of_codes(const std::string& type, const std::string& op) {
  return define(type, on_codes(key_of(type), {"a", "b"}), [=](const NodeView& node, Parts& parts) {
    const Names reals{reals_at(node, parts, 0), reals_at(node, parts, 3)};
    return codes_by(node, parts, parts.add(op, reals), 6);
  });
}

bool define_function_of_codes(const std::string& type, const std::string& op,
                              std::vector<AttributeSpec> attributes = {}) {
  return define(type, on_codes(key_of(type), {"input"}, std::move(attributes)),
                [=](const NodeView& node, Parts& parts) {
                  const std::string reals = reals_at(node, parts, 0);
                  return codes_by(node, parts, parts.add(op, {reals}, node.node().attributes), 3);
                });
}

Names expand_where_of_codes(const NodeView& node, Parts& parts) {
  const Names inputs{parts.input(0), reals_at(node, parts, 1), reals_at(node, parts, 4)};
  return codes_by(node, parts, parts.add("Where", inputs), 7, 1);
}

Names expand_concat_of_codes(const NodeView& node, Parts& parts) {
  node.require(node.input_count() % 3 == 2, "needs a scale and a zero point with each input");
  Names reals;
  for (size_t i = 2; i < node.input_count(); i += 3) {
    require_type_of(node, i, 1);
    reals.push_back(reals_at(node, parts, i));
  }
  return codes_by(node, parts, parts.add("Concat", reals, {{"axis", node.integer("axis")}}), 0, 1);
}

/// `opset` says which of the standard's two meanings the axis has. They agree on the last one.
Names expand_softmax_of_codes(const NodeView& node, Parts& parts) {
  const size_t rank = node.rank(0);
  const size_t last = node.integer("opset") < 13 ? rank : node.axis() + 1;
  const auto over_last_axis = [&](const std::string& x) {
    return parts.add("Softmax", {x}, {{"axis", -1}});
  };
  std::string x = reals_at(node, parts, 0);
  if (node.axis() + 1 == rank) {
    return codes_by(node, parts, over_last_axis(x), 3);
  }
  const auto [outer, length, inner] = split_around(node.shape(0), node.axis(), last);
  x = parts.transpose(parts.reshape(x, {outer, length, inner}), {0, 2, 1});
  x = parts.transpose(over_last_axis(x), {0, 2, 1});
  return codes_by(node, parts, parts.reshape(x, node.shape(0)), 3);
}

Names expand_pool_of_codes(const NodeView& node, Parts& parts, const std::string& op) {
  node.require(node.rank(0) >= 3, "the input has rank {}, below 3", node.rank(0));
  Integers inwards(node.rank(0));
  std::iota(inwards.begin(), inwards.end(), 0);
  Integers outwards = inwards;
  if (flag_of(node, "channels_last")) {
    std::rotate(inwards.begin() + 1, inwards.end() - 1, inwards.end());
    std::rotate(outwards.begin() + 1, outwards.begin() + 2, outwards.end());
  }
  Attributes attributes = node.node().attributes;
  attributes.erase("channels_last");
  const std::string pooled =
      parts.add(op, {parts.transpose(reals_at(node, parts, 0), inwards)}, attributes);
  return codes_by(node, parts, parts.transpose(pooled, outwards), 3);
}

bool define_pool_of_codes(const std::string& type, const std::string& op,
                          std::vector<AttributeSpec> attributes,
                          int64_t (*terms)(const NodeView&)) {
  attributes.push_back({"channels_last", 0});
  Operator pool = on_codes(key_of(type), {"input"}, std::move(attributes));
  pool.terms = terms;
  pool.channels_last = [](const NodeView& node) { return flag_of(node, "channels_last"); };
  return define(type, std::move(pool), [=](const NodeView& node, Parts& parts) {
    return expand_pool_of_codes(node, parts, op);
  });
}

int64_t pooled_plane(const NodeView& node) {
  const size_t first = flag_of(node, "channels_last") ? 1 : 2;
  return element_count(node.shape(0), first, first + node.rank(0) - 2);
}

constexpr TypeSet linear_codes =
    byte_codes | TypeSet{DType::int16, DType::uint16, DType::int4, DType::uint4};

void check_encoding(const NodeView& node) {
  if (node.input(1).elements() != 1) {
    node.require(node.has("axis"), "has several scales and no axis");
    require_shape(node, 1, {node.shape(0)[node.axis()]});
  }
  node.require(!node.has_input(2) || node.input(2).elements() == node.input(1).elements(),
               "needs as many zero points as scales");
}

OutputTypes infer_codes(const NodeView& node) {
  check_encoding(node);
  return {{node.has_input(2) ? node.input(2).dtype : DType::uint8, node.shape(0)}};
}

OutputTypes infer_reals(const NodeView& node) {
  check_encoding(node);
  require_type_of(node, 2, 0);
  return {{node.input(1).real_dtype(), node.shape(0)}};
}

/// Whether the standard's operator of the same name does the job at the graph's opset. Where it
/// does not, which is why files use these, the parts are plain arithmetic.
bool standard_suffices(const NodeView& node, DType codes) {
  const bool is_classic = byte_codes.contains(codes) || codes == DType::int32;
  return node.opset() >= (!is_classic                             ? 21
                          : node.input(1).dtype != DType::float32 ? 19
                          : node.has("axis")                      ? 13
                                                                  : 10);
}

/// A scale or a zero point, in the shape that broadcasts along the node's axis.
std::string along_axis(const NodeView& node, Parts& parts, size_t i) {
  if (!node.has_input(i)) {
    return "";
  }
  Shape shape;
  if (node.input(i).elements() != 1) {
    shape.resize(node.rank(0) - node.axis(), 1);
    shape[0] = node.input(i).elements();
  }
  return parts.reshape(converted_to(parts, parts.input(i), DType::float32), shape);
}

Names expand_quantize(const NodeView& node, Parts& parts) {
  const DType codes = node.output().dtype;
  const DType type = node.input(1).real_dtype();
  const std::string input = cast_to(parts, parts.input(0), type);
  if (standard_suffices(node, codes)) {
    return {parts.add("QuantizeLinear", {input, parts.input(1), parts.input(2)},
                      node.node().attributes)};
  }
  const std::string steps =
      parts.add("Div", {input, converted_to(parts, along_axis(node, parts, 1), type)});
  const std::string rounded = cast_to(parts, parts.add("Round", {steps}), DType::float32);
  const Names clamped{plus(parts, rounded, along_axis(node, parts, 2)),
                      scalar_like(parts, rounded, static_cast<double>(lowest_of(codes))),
                      scalar_like(parts, rounded, static_cast<double>(highest_of(codes)))};
  return {cast_to(parts, parts.add("Clip", clamped), codes)};
}

Names expand_dequantize(const NodeView& node, Parts& parts) {
  if (standard_suffices(node, node.input(0).dtype)) {
    return {parts.add("DequantizeLinear", node.node().inputs, node.node().attributes)};
  }
  const std::string scale = along_axis(node, parts, 1);
  const std::string reals = dequantised(parts, parts.input(0), scale, along_axis(node, parts, 2));
  return {cast_to(parts, reals, node.input(1).real_dtype())};
}

const bool registered =
    define_binary_of_codes("QLinearAdd", "Add") && define_binary_of_codes("QLinearMul", "Mul") &&
    define_function_of_codes("QLinearSigmoid", "Sigmoid") &&
    define_function_of_codes("QLinearLeakyRelu", "LeakyRelu", {{"alpha", 0.01F}}) &&
    define("QLinearSoftmax", on_codes({}, {"input"}, {{"axis", -1}, {"opset"}}),
           expand_softmax_of_codes) &&
    define("QLinearWhere",
           on_codes({}, {"x", "y"}, {}, {typed_parameter("condition", types::boolean)}),
           expand_where_of_codes) &&
    define("QLinearConcat",
           {.operands = {scale_operand("output_scale"),
                         zero_point_operand("output_zero_point", Arity::required),
                         typed_parameter("parts", byte_codes | TypeSet{DType::float32},
                                         Arity::variadic)},
            .attributes = {{"axis"}},
            .types = {{byte_codes}}},
           expand_concat_of_codes) &&
    define_pool_of_codes("QLinearGlobalAveragePool", "GlobalAveragePool", {}, pooled_plane) &&
    define_pool_of_codes(
        "QLinearAveragePool", "AveragePool",
        with_window_attributes({{"ceil_mode", 0}, {"count_include_pad", 0}}),
        [](const NodeView& node) { return element_count(node.integers("kernel_shape")); }) &&
    define("QuantizeLinear",
           {.operands = {{"input"},
                         typed_parameter("scale", {DType::float32, DType::float16}),
                         typed_parameter("zero_point", linear_codes, Arity::optional)},
            .attributes = {{"axis"}},
            .types = {{{DType::float32, DType::float16}}},
            .infer = infer_codes},
           expand_quantize) &&
    define("DequantizeLinear",
           {.operands = {{.name = "input", .domain = {-64, 128}},
                         typed_parameter("scale", {DType::float32, DType::float16}),
                         typed_parameter("zero_point", linear_codes | TypeSet{DType::int32},
                                         Arity::optional)},
            .attributes = {{"axis"}},
            .types = {{linear_codes | TypeSet{DType::int32}}},
            .infer = infer_reals},
           expand_dequantize);

}  // namespace
}  // namespace opsweep::microsoft
