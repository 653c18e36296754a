#include "core/ops/linear_codes.h"

#include "core/formats/onnx_types.h"
#include "core/ops/operands.h"
#include "core/ops/window.h"

namespace opsweep {
namespace {

constexpr TypeSet bytes{DType::int8, DType::uint8};
constexpr TypeSet words{DType::int16, DType::uint16};
constexpr TypeSet halves{DType::float16, DType::bfloat16};
constexpr TypeSet single{DType::float32};
constexpr TypeSet low_bit_codes =
    TypeSet::where([](DType type) { return is_low_bit(type) && type != DType::float8_e8m0fnu; });

/// An operand's own types know no opsets.
void require_known(const NodeView& node, DType type) {
  node.require(traits_of(type).first_opset <= node.opset(), "does not take {} at opset {}",
               name_of(type), node.opset());
}

/// Without scales, a product has only its two factors and their zero points.
bool has_scales(const NodeView& node) { return node.op().operands.size() > 4; }

void check_granularity(const NodeView& node) {
  require_known(node, node.input(1).dtype);
  const int64_t block = node.has("block_size") ? node.integer("block_size") : 0;
  node.require(block >= 0 && block <= max_elements, "block_size {} is out of range", block);
  if (block > 0) {
    Shape blocks = node.shape(0);
    blocks[node.axis()] = ceil_div(blocks[node.axis()], block);
    require_shape(node, 1, blocks);
  } else if (node.input(1).elements() != 1) {
    node.require(node.opset() >= 13, "takes one scale before opset 13");
    require_shape(node, 1, {node.shape(0)[node.axis()]});
  }
  node.require(!node.has_input(2) || node.input(2).elements() == node.input(1).elements(),
               "needs as many zero points as scales");
}

DType output_type(const NodeView& node, DType absent) {
  return flag_of(node, "output_dtype")
             ? dtype_from_onnx(static_cast<int>(node.integer("output_dtype")))
             : absent;
}

OutputTypes infer_quantize(const NodeView& node) {
  check_granularity(node);
  const DType codes = output_type(node, node.has_input(2) ? node.input(2).dtype : DType::uint8);
  node.require(bytes.contains(codes) || (node.opset() >= 21 && words.contains(codes)) ||
                   low_bit_codes.contains(codes),
               "does not give {} at opset {}", name_of(codes), node.opset());
  require_known(node, codes);
  node.require(!node.has_input(2) || node.input(2).dtype == codes,
               "output_dtype differs from the zero point's type");
  return {{codes, node.shape(0)}};
}

OutputTypes infer_dequantize(const NodeView& node) {
  check_granularity(node);
  node.require(!node.has_input(2) || node.input(2).dtype == node.input(0).dtype,
               "the zero point's type differs from the input's");
  const DType reals = output_type(node, node.input(1).dtype);
  node.require(reals == DType::float32 || (node.opset() >= 19 && halves.contains(reals)),
               "does not give {} at opset {}", name_of(reals), node.opset());
  return {{reals, node.shape(0)}};
}

OutputTypes infer_dynamic_quantize(const NodeView& node) {
  return {{DType::uint8, node.shape(0)}, {DType::float32, {}}, {DType::uint8, {}}};
}

void check_side(const NodeView& node, bool right) {
  const CodeInputs side = right ? right_inputs(node) : left_inputs(node);
  const Shape& shape = node.shape(side.codes);
  for (const size_t i : {side.scale, side.zero_point}) {
    node.require(!node.has_input(i) || broadcast(spread_shape(node, right, i), shape) == shape,
                 "input '{}' does not fit {}", node.op().operand(i).name, fmt::join(shape, "x"));
  }
  node.require(!node.has_input(side.zero_point) ||
                   node.input(side.zero_point).dtype == node.input(side.codes).dtype,
               "a zero point's type differs from that of its codes");
}

OutputTypes infer_product(const NodeView& node) {
  const Graph plain = plain_product(node);
  const Shape shape = infer_outputs({plain, plain.nodes[0]})[0].shape;
  check_side(node, false);
  check_side(node, true);
  if (!has_scales(node)) {
    return {{DType::int32, shape}};
  }
  node.require(node.input(6).elements() == 1 && node.input(7).elements() == 1,
               "the output takes one scale and one zero point");
  if (node.has_input(8)) {
    require_shape(node, 8, {shape[1]});
  }
  return {{node.input(7).dtype, shape}};
}

int64_t product_terms(const NodeView& node) {
  const Graph plain = plain_product(node);
  const NodeView product(plain, plain.nodes[0]);
  return product.op().terms(product);
}

Window window_of_codes(const NodeView& node) {
  const Graph plain = plain_product(node);
  return window_of({plain, plain.nodes[0]});
}

Operand codes(const std::string& name) {
  return {.name = name, .domain = {-64, 128}, .own_types = bytes};
}

Operator product_of_codes(bool convolution, bool scaled) {
  const std::string left = convolution ? "input" : "a";
  const std::string right = convolution ? "weights" : "b";
  Operator op{.family = convolution ? "convolution_of_codes" : "matmul_of_codes",
              .versions = scaled && !convolution ? std::vector{10, 21} : std::vector{10},
              .types = {{bytes}},
              .infer = infer_product,
              .terms = product_terms};
  const auto add_encoding = [&](const std::string& name) {
    if (scaled) {
      op.operands.push_back(
          typed_parameter(name + "_scale", convolution ? single : single | halves));
    }
    op.operands.push_back(
        typed_parameter(name + "_zero_point", bytes, scaled ? Arity::required : Arity::optional));
  };
  op.operands.push_back(codes(left));
  add_encoding(left);
  op.operands.insert(scaled ? op.operands.end() : op.operands.end() - 1, codes(right));
  add_encoding(right);
  if (scaled) {
    add_encoding("output");
  }
  if (scaled && convolution) {
    op.operands.push_back(typed_parameter("bias", {DType::int32}, Arity::optional));
  }
  if (convolution) {
    op.attributes = with_window_attributes({{"dilations"}, {"group", 1}});
    op.features = with_window_features({}, window_of_codes);
  }
  return op;
}

std::vector<AttributeSpec> with_granularity(std::vector<AttributeSpec> others) {
  others.push_back({.name = "axis", .initial = 1, .since = 13});
  others.push_back({.name = "block_size", .initial = 0, .since = 21});
  return others;
}

const bool registered = operators().add({
    {"QuantizeLinear",
     {.family = "quantize",
      .versions = {10, 13, 19, 21, 23, 24, 25},
      .operands = {{"input"},
                   typed_parameter("scale", types::scales | TypeSet{DType::int32}),
                   typed_parameter("zero_point", bytes | words | low_bit_codes, Arity::optional)},
      .attributes = with_granularity({{.name = "saturate", .initial = 1, .since = 19},
                                      {.name = "output_dtype", .initial = 0, .since = 21},
                                      {.name = "precision", .initial = 0, .since = 23}}),
      .types = {{{DType::float32, DType::int32}}, {halves, 19}},
      .infer = infer_quantize}},
    {"DequantizeLinear",
     {.family = "dequantize",
      .versions = {10, 13, 19, 21, 23, 24, 25},
      .operands = {{.name = "input", .domain = {-64, 128}},
                   typed_parameter("scale", types::scales),
                   typed_parameter("zero_point", types::integers | low_bit_codes, Arity::optional)},
      .attributes = with_granularity({{.name = "output_dtype", .initial = 0, .since = 23}}),
      .types = low_bit_types({{bytes | TypeSet{DType::int32}}, {words, 21}}, 1, low_bit_codes),
      .infer = infer_dequantize}},
    {"DynamicQuantizeLinear",
     {.family = "three_results",
      .versions = {11},
      .operands = {{"input"}},
      .types = {{single}},
      .infer = infer_dynamic_quantize}},
    {"ConvInteger", product_of_codes(true, false)},
    {"MatMulInteger", product_of_codes(false, false)},
    {"QLinearConv", product_of_codes(true, true)},
    {"QLinearMatMul", product_of_codes(false, true)},
});

}  // namespace

CodeInputs left_inputs(const NodeView& node) {
  return has_scales(node) ? CodeInputs{0, 1, 2} : CodeInputs{0, 4, 2};
}

CodeInputs right_inputs(const NodeView& node) {
  return has_scales(node) ? CodeInputs{3, 4, 5} : CodeInputs{1, 4, 3};
}

bool is_convolution_of_codes(const NodeView& node) {
  return node.op().attribute("group", node.opset()) != nullptr;
}

Graph plain_product(const NodeView& node) {
  Graph graph{.opset = node.opset(),
              .nodes = {{node.node().name,
                         is_convolution_of_codes(node) ? "Conv" : "MatMul",
                         {"left", "right"},
                         {"sums"},
                         node.node().attributes}},
              .outputs = {"sums"}};
  graph.values["left"].type = {DType::float64, node.shape(0)};
  graph.values["right"].type = {DType::float64, node.shape(right_inputs(node).codes)};
  return graph;
}

Shape spread_shape(const NodeView& node, bool right, size_t input) {
  if (node.input(input).elements() == 1) {
    return {};
  }
  Shape shape = node.shape(input);
  if (is_convolution_of_codes(node)) {
    node.require(right && shape.size() == 1, "input '{}' has too many values",
                 node.op().operand(input).name);
    shape.resize(node.rank(0), 1);
    return shape;
  }
  // A vector has a value for each row on the left, and for each column on the right.
  if (shape.size() == 1) {
    shape.insert(right ? shape.begin() : shape.end(), 1);
  }
  node.require(shape.end()[right ? -2 : -1] == 1, "input '{}' varies along the sums",
               node.op().operand(input).name);
  return shape;
}

}  // namespace opsweep
