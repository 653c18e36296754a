#include "core/ops/microsoft/products.h"

#include <numeric>

namespace opsweep::microsoft {
namespace {

/// The order of axes that gives a FusedMatMul's operand as MatMul takes it.
Integers factor_order(const NodeView& node, size_t i) {
  const std::string letter = i == 0 ? "A" : "B";
  Integers order(node.rank(i));
  std::iota(order.begin(), order.end(), 0);
  if (flag_of(node, "transBatch" + letter)) {
    node.require(node.rank(0) >= 3 && node.rank(0) == node.rank(1),
                 "transBatch{} needs inputs of one rank, from 3 up", letter);
    std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
  }
  if (flag_of(node, "trans" + letter) && order.size() > 1) {
    std::swap(order.end()[-1], order.end()[-2]);
  }
  return order;
}

Names expand_fused_matmul(const NodeView& node, Parts& parts) {
  const Names factors{parts.transpose(parts.input(0), factor_order(node, 0)),
                      parts.transpose(parts.input(1), factor_order(node, 1))};
  return {add_affine(parts, parts.add("MatMul", factors), node.real("alpha"), 0)};
}

/// The shape of a product that nothing is transposed for.
Shape matmul_shape(const NodeView& node, const Shape& a, const Shape& b) {
  Graph graph{.opset = node.opset(), .nodes = {{node.node().name, "MatMul", {"a", "b"}, {"y"}}}};
  graph.values["a"].type.shape = a;
  graph.values["b"].type.shape = b;
  return infer_outputs({graph, graph.nodes[0]})[0].shape;
}

Shape factor_shape(const NodeView& node, size_t i) {
  Shape shape;
  for (const int64_t axis : factor_order(node, i)) {
    shape.push_back(node.shape(i)[axis]);
  }
  return shape;
}

OutputTypes infer_fused_matmul(const NodeView& node) {
  return with_shape(node, matmul_shape(node, factor_shape(node, 0), factor_shape(node, 1)));
}

int64_t last_length(const NodeView& node) { return node.shape(0).back(); }

/// Checks the right side's scale and zero point, and the bias, and returns the product's shape.
Shape coded_product_shape(const NodeView& node, size_t scale, size_t zero_point, size_t bias) {
  const Shape shape = matmul_shape(node, node.shape(0), node.shape(1));
  const int64_t columns = node.rank(1) > 1 ? node.shape(1).back() : 1;
  Shape by_column = node.shape(1);
  if (by_column.size() > 1) {
    by_column.end()[-2] = 1;
  }
  for (const size_t i : {scale, zero_point}) {
    if (node.has_input(i) && (node.rank(i) < 2 || node.shape(i) != by_column)) {
      require_one_or_columns(node, i, columns);
    }
  }
  require_type_of(node, zero_point, 1);
  require_shape(node, bias, {columns});
  return shape;
}

Names expand_dynamic_matmul(const NodeView& node, Parts& parts) {
  const Names left =
      parts.add("DynamicQuantizeLinear", {cast_to(parts, parts.input(0), DType::float32)}, {}, 3);
  const std::string product = add_coded_product(parts, {left[0], left[1], left[2]},
                                                {parts.input(1), parts.input(2), parts.input(3)});
  return {cast_to(parts, plus(parts, product, parts.input(4)), node.output().real_dtype())};
}

OutputTypes infer_matmul_to_float(const NodeView& node) {
  const Shape shape = coded_product_shape(node, 3, 5, 6);
  // The schema's scale for each column of A could not be taken out of the sums.
  const Shape& scales = node.shape(2);
  if (scales.size() < 2 || scales.back() != 1 || broadcast(scales, shape) != shape) {
    require_one_value(node, 2);
  }
  require_one_value(node, 4);
  require_type_of(node, 4, 0);
  require_type_of(node, 3, 2);
  require_type_of(node, 6, 2);
  return {{node.input(2).real_dtype(), shape}};
}

Names expand_matmul_to_float(const NodeView& node, Parts& parts) {
  const std::string product =
      add_coded_product(parts, {parts.input(0), parts.input(2), parts.input(4)},
                        {parts.input(1), parts.input(3), parts.input(5)});
  return {cast_to(parts, plus(parts, product, parts.input(6)), node.output().real_dtype())};
}

Shape gemm_factor(const NodeView& node, size_t i, std::string_view flag) {
  require_rank(node, i, 2);
  const Shape& shape = node.shape(i);
  return flag_of(node, flag) ? Shape{shape[1], shape[0]} : shape;
}

OutputTypes infer_gemm_of_codes(const NodeView& node) {
  const Shape shape =
      matmul_shape(node, gemm_factor(node, 0, "transA"), gemm_factor(node, 3, "transB"));
  for (const size_t i : {1, 2, 7, 8}) {
    require_one_value(node, i);
  }
  require_one_or_columns(node, 4, shape[1]);
  require_one_or_columns(node, 5, shape[1]);
  require_type_of(node, 2, 0);
  require_type_of(node, 5, 3);
  node.require(!node.has_input(6) || broadcast(node.shape(6), shape) == shape,
               "C does not broadcast to {}", to_string(shape));
  node.require(node.has_input(7) == node.has_input(8),
               "needs both a scale and a zero point for its output, or neither");
  return {{node.has_input(8) ? node.input(8).dtype : DType::float32, shape}};
}

Names expand_gemm_of_codes(const NodeView& node, Parts& parts) {
  const auto factor = [&](size_t i, std::string_view flag) {
    const Integers order = flag_of(node, flag) ? Integers{1, 0} : Integers{0, 1};
    return CodedFactor{parts.transpose(parts.input(i), order), parts.input(i + 1),
                       parts.input(i + 2)};
  };
  const CodedFactor left = factor(0, "transA");
  std::string reals = add_coded_product(parts, left, factor(3, "transB"), parts.input(6));
  if (node.real("alpha") != 1) {
    reals = parts.add("Mul", {reals, scalar_like(parts, reals, node.real("alpha"))});
  }
  return {node.has_input(7) ? parts.add("QuantizeLinear", {reals, parts.input(7), parts.input(8)})
                            : reals};
}

constexpr TypeSet scale_types{DType::float32, DType::float16};

const bool registered =
    define("FusedMatMul",
           {.operands = {{"a"}, {"b", OperandKind::weights}},
            .attributes = {{"alpha", 1.0F},
                           {"transA", 0},
                           {"transB", 0},
                           {"transBatchA", 0},
                           {"transBatchB", 0}},
            .types = {{types::ieee | types::bfloat}},
            .infer = infer_fused_matmul,
            .terms = [](auto& node) { return factor_shape(node, 0).back(); }},
           expand_fused_matmul) &&
    define(
        "DynamicQuantizeMatMul",
        {.operands = {{"a"},
                      code_operand("b"),
                      scale_operand("b_scale"),
                      zero_point_operand("b_zero_point"),
                      float_parameter("bias", {-2, 2}, Arity::optional)},
         .types = {{{DType::float32}}},
         .infer = [](auto& node) { return with_shape(node, coded_product_shape(node, 2, 3, 4)); },
         .terms = last_length},
        expand_dynamic_matmul) &&
    define(
        "MatMulIntegerToFloat",
        {.operands = {code_operand("a"), code_operand("b"), typed_parameter("a_scale", scale_types),
                      typed_parameter("b_scale", scale_types), zero_point_operand("a_zero_point"),
                      zero_point_operand("b_zero_point"),
                      float_parameter("bias", {-2, 2}, Arity::optional)},
         .types = {{byte_codes}},
         .infer = infer_matmul_to_float,
         .terms = last_length},
        expand_matmul_to_float) &&
    define(
        "QGemm",
        {.operands = {code_operand("a"), scale_operand("a_scale"),
                      zero_point_operand("a_zero_point", Arity::required), code_operand("b"),
                      scale_operand("b_scale"), zero_point_operand("b_zero_point", Arity::required),
                      typed_parameter("c", {DType::int32}, Arity::optional),
                      scale_operand("output_scale", Arity::optional),
                      zero_point_operand("output_zero_point")},
         .attributes = {{"alpha", 1.0F}, {"transA", 0}, {"transB", 0}},
         .types = {{byte_codes}},
         .infer = infer_gemm_of_codes,
         .terms = [](auto& node) { return gemm_factor(node, 0, "transA")[1]; }},
        expand_gemm_of_codes);

}  // namespace

std::string add_coded_product(Parts& parts, const CodedFactor& left, const CodedFactor& right,
                              const std::string& bias) {
  const std::string sums =
      parts.add("MatMulInteger", {left.codes, right.codes, left.zero_point, right.zero_point});
  const DType type =
      parts.type(right.scale).dtype == DType::float64 ? DType::float64 : DType::float32;
  const Names scales{cast_to(parts, left.scale, type), cast_to(parts, right.scale, type)};
  const Names factors{cast_to(parts, plus(parts, sums, bias), type), parts.add("Mul", scales)};
  return parts.add("Mul", factors);
}

void require_one_or_columns(const NodeView& node, size_t i, int64_t columns) {
  if (node.has_input(i) && node.rank(i) != 0 && node.shape(i) != Shape{1}) {
    require_shape(node, i, {columns});
  }
}

}  // namespace opsweep::microsoft
