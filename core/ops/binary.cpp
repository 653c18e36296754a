#include "core/ops/binary.h"

#include <algorithm>
#include <bit>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

/// For each axis where the output is not 1, a bit for each input that is broadcast along it.
std::vector<uint64_t> broadcast_pattern(const NodeView& node) {
  const Shape& output = node.output().shape;
  std::vector<uint64_t> pattern(output.size());
  for (size_t i = 0; i < node.input_count(); ++i) {
    const Shape input = padded_to_rank(aligned_shape(node, i), output.size());
    for (size_t axis = 0; axis < output.size(); ++axis) {
      pattern[axis] |= input[axis] == 1 ? uint64_t{1} << (i % 64) : 0;
    }
  }
  std::vector<uint64_t> kept;
  for (size_t axis = 0; axis < output.size(); ++axis) {
    if (output[axis] != 1) {
      kept.push_back(pattern[axis]);
    }
  }
  return kept;
}

FeatureValue merged_rank(const NodeView& node) {
  std::vector<uint64_t> pattern = broadcast_pattern(node);
  return std::unique(pattern.begin(), pattern.end()) - pattern.begin();
}

FeatureValue broadcast_inputs(const NodeView& node) {
  uint64_t inputs = 0;
  for (const uint64_t axis : broadcast_pattern(node)) {
    inputs |= axis;
  }
  return std::popcount(inputs);
}

FeatureValue broadcast_rank(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.shape(i) != node.output().shape && node.input(i).elements() != 1) {
      return node.output().shape.size();
    }
  }
  return 0;
}

std::vector<Node> upgrade_binary(const NodeView& node, Graph& into) {
  Node upgraded = node.node();
  upgraded.attributes.erase("axis");
  upgraded.attributes.erase("broadcast");
  const Shape aligned = aligned_shape(node, 1);
  if (aligned == node.shape(1)) {
    return {upgraded};
  }
  const std::string reshaped = into.unused_name(upgraded.inputs[1] + "_aligned");
  into.values[reshaped].type = {node.input(1).real_dtype(), aligned};
  const std::string shape = into.add_constant("shape", Tensor::of_list(aligned));
  Node reshape{reshaped, "Reshape", {upgraded.inputs[1], shape}, {reshaped}};
  upgraded.inputs[1] = reshaped;
  return {reshape, upgraded};
}

constexpr Domain divisors{.low = 0.5, .high = 4, .excludes_zero = true};
constexpr Domain any_bits{-4e18, 4e18};

Operator with_domains(Operator op, Domain a, Domain b) {
  op.operands[0].domain = a;
  op.operands[1].domain = b;
  return op;
}

Operator arithmetic_operator() {
  return binary_operator(
      {6, 7, 13, 14},
      {{types::ieee | types::wide_integers}, {types::bfloat, 13}, {types::narrow_integers, 14}});
}

Operator comparison(std::vector<int> versions, std::vector<TypesSince> types) {
  Operator op = binary_operator(std::move(versions), std::move(types));
  op.infer = [](auto& node) { return OutputTypes{{DType::boolean, broadcast_shape(node)}}; };
  return op;
}

Operator strict_order() {
  return comparison({1, 7, 9, 13}, {{types::ieee}, {types::integers, 9}, {types::bfloat, 13}});
}

Operator loose_order() {
  return comparison({12, 16}, {{types::ieee | types::integers}, {types::bfloat, 16}});
}

Operator logic_operator() { return binary_operator({1, 7}, {{types::boolean}}); }

Operator bitwise_operator() {
  return with_domains(binary_operator({18}, {{types::integers}}), any_bits, any_bits);
}

Operator shift_operator() {
  Operator op = with_domains(
      binary_operator({11, 28}, {{types::unsigned_integers}, {types::signed_integers, 28}}),
      any_bits, {.low = 0, .high = 7, .binding = true});
  op.attributes = {{.name = "direction", .choices = {"LEFT", "RIGHT"}}};
  op.infer = [](auto& node) {
    node.text("direction");  // throws if it is missing
    return with_shape(node, broadcast_shape(node));
  };
  return op;
}

Operator mod_operator() {
  Operator op = with_domains(
      binary_operator({10, 13, 28}, {{types::ieee | types::integers}, {types::bfloat, 13}}),
      {-16, 16}, divisors);
  op.family = "mod";
  op.attributes = {{"fmod", 0}};
  op.infer = [](auto& node) {
    node.require(
        node.opset() >= 28 || flag_of(node, "fmod") || !is_float(node.input(0).real_dtype()),
        "needs fmod = 1 for floats before opset 28");
    return with_shape(node, broadcast_shape(node));
  };
  return op;
}

Operator pow_operator() {
  Operator op =
      with_domains(binary_operator({1, 7, 12, 13, 15},
                                   {{types::ieee}, {types::indices, 12}, {types::bfloat, 13}}),
                   {0.25, 4}, {-2, 3});
  op.family = "pow";
  op.operands[1].own_types = types::ieee | types::bfloat | types::integers;
  op.infer = [](auto& node) {
    const DType exponent = node.input(1).real_dtype();
    node.require(node.opset() >= 12 || exponent == node.input(0).real_dtype(),
                 "needs base and exponent of one type before opset 12");
    node.require(node.opset() >= 15 || exponent != DType::bfloat16,
                 "takes no bfloat16 exponent before opset 15");
    return with_shape(node, broadcast_shape(node));
  };
  return op;
}

Operator prelu_operator() {
  Operator op = binary_operator({6, 7, 9, 16},
                                {{types::ieee}, {types::wide_integers, 9}, {types::bfloat, 16}});
  op.family = "prelu";
  op.operands = {{"input"}, {.name = "slope", .domain = {-1.5, 1.5}}};
  op.attributes.clear();
  op.infer = [](auto& node) {
    node.require(broadcast_shape(node) == node.shape(0), "a slope of {} does not broadcast to {}",
                 to_string(node.shape(1)), to_string(node.shape(0)));
    return like_input(node);
  };
  return op;
}

OutputTypes infer_variadic(const NodeView& node) {
  for (size_t i = 1; i < node.input_count(); ++i) {
    node.require(node.opset() >= 8 || node.shape(i) == node.shape(0),
                 "does not broadcast before opset 8");
  }
  return with_shape(node, broadcast_shape(node));
}

Operator variadic_operator(std::vector<int> versions, std::vector<TypesSince> types) {
  return {.family = "variadic",
          .versions = std::move(versions),
          .operands = {{.name = "input", .arity = Arity::variadic}},
          .types = std::move(types),
          .infer = infer_variadic,
          .features = broadcast_features()};
}

Operator variadic_sum() {
  Operator op = variadic_operator({6, 8, 13}, floats_with_bfloat_from(13));
  op.terms = [](auto& node) { return static_cast<int64_t>(node.input_count()); };
  return op;
}

Operator variadic_extreme() {
  Operator op = variadic_operator({6, 8, 12, 13},
                                  {{types::ieee}, {types::integers, 12}, {types::bfloat, 13}});
  op.effect = Effect::selects;
  return op;
}

const bool registered = operators().add({
    {"Add", arithmetic_operator()},
    {"Sub", arithmetic_operator()},
    {"Mul", arithmetic_operator()},
    {"Div", with_domains(arithmetic_operator(), {}, divisors)},
    {"Mod", mod_operator()},
    {"Pow", pow_operator()},
    {"PRelu", prelu_operator()},
    {"And", logic_operator()},
    {"Or", logic_operator()},
    {"Xor", logic_operator()},
    {"BitwiseAnd", bitwise_operator()},
    {"BitwiseOr", bitwise_operator()},
    {"BitwiseXor", bitwise_operator()},
    {"BitShift", shift_operator()},
    {"Equal",
     comparison({1, 7, 11, 13, 19},
                {{types::boolean | types::indices}, {types::classic, 11}, {types::bfloat, 13}})},
    {"Greater", strict_order()},
    {"Less", strict_order()},
    {"GreaterOrEqual", loose_order()},
    {"LessOrEqual", loose_order()},
    {"Sum", variadic_sum()},
    {"Mean", variadic_sum()},
    {"Max", variadic_extreme()},
    {"Min", variadic_extreme()},
    {"Where",
     {.family = "where",
      .versions = {9, 16},
      .operands = {typed_parameter("condition", types::boolean), {"x"}, {"y"}},
      .types = {{types::classic}, {types::bfloat, 16}},
      .infer =
          [](auto& node) {
            return OutputTypes{{node.input(1).real_dtype(), broadcast_shape(node)}};
          },
      .effect = Effect::selects,
      .features = broadcast_features()}},
});

}  // namespace

Shape aligned_shape(const NodeView& node, size_t input) {
  Shape shape = node.shape(input);
  if (input != 1 || node.opset() >= 7 || node.input(1).elements() == 1) {
    return shape;
  }
  const bool per_channel = node.node().op == "PRelu" && node.rank(1) == 1 && node.rank(0) > 1;
  if (per_channel || node.has("axis")) {
    const size_t axis = per_channel ? 1 : node.axis();
    const int64_t rank = node.rank(0) - static_cast<int64_t>(axis);
    node.require(node.rank(1) <= rank, "the second input does not fit at axis {}", axis);
    shape.resize(rank, 1);
  }
  return shape;
}

Shape broadcast_shape(const NodeView& node) {
  Shape shape;
  for (size_t i = 0; i < node.input_count(); ++i) {
    std::optional<Shape> wider = broadcast(shape, aligned_shape(node, i));
    if (!wider) {
      node.require(false, "{} and {} do not broadcast", to_string(shape), to_string(node.shape(i)));
    }
    shape = std::move(wider.value());
  }
  return shape;
}

std::vector<Feature> broadcast_features() {
  return {
      {"broadcast.merged_rank",
       "the rank once axes of size 1 are dropped and like neighbours are merged", merged_rank, 0},
      {"broadcast.inputs", "how many inputs are broadcast", broadcast_inputs, 0},
      {"broadcast.rank", "the output's rank, or 0 if each input has its shape or one element",
       broadcast_rank, 0}};
}

Operator binary_operator(std::vector<int> versions, std::vector<TypesSince> types) {
  Operator op{.family = "binary",
              .versions = std::move(versions),
              .operands = {{"a"}, {"b"}},
              .types = std::move(types),
              .infer = [](auto& node) { return with_shape(node, broadcast_shape(node)); },
              .features = broadcast_features(),
              .upgrade = upgrade_binary};
  if (op.versions.front() < 7) {
    op.attributes = {{.name = "axis", .until = 6}, {.name = "broadcast", .initial = 0, .until = 6}};
  }
  return op;
}

}  // namespace opsweep
