#include "core/ops/caffe/elementwise.h"

#include <algorithm>

#include "core/ops/binary.h"
#include "core/ops/caffe/layer.h"

namespace opsweep::caffe {
namespace {

Names expand_eltwise(const NodeView& node, Parts& parts) {
  const Reals& coefficients = node.reals("coeff");
  node.require(node.input_count() >= 2, "needs two inputs or more");
  node.require(coefficients.empty() ||
                   (node.text("operation") == "SUM" && coefficients.size() == node.input_count()),
               "coeff needs operation: SUM, and one value for each input");
  const std::string operation = eltwise_operation(node);
  const bool weighted = operation == "WeightedSum";
  const auto term = [&](size_t i) {
    return add_affine(parts, parts.input(i), weighted ? coefficients[i] : 1, 0);
  };
  std::string result = term(0);
  for (size_t i = 1; i < node.input_count(); ++i) {
    result = parts.add(weighted ? "Add" : operation, {result, term(i)});
  }
  return {result};
}

Operator eltwise_operator() {
  Operator op{.operands = {{"input", OperandKind::data, Arity::variadic}},
              .attributes = {{"operation", "SUM", {"SUM", "PROD", "MAX"}}, {"coeff", Reals()}},
              .features = binary_operator({opset}, {}).features};
  op.features.push_back({.name = "operation",
                         .meaning = "what it does, given its coefficients",
                         .read = eltwise_operation,
                         .words = {"Add", "Sub", "Mul", "Max", "WeightedSum"}});
  return op;
}

/// The shape of a Bias or Scale layer's second operand.
Shape covered_shape(const NodeView& node) {
  if (node.has_input(1)) {
    return node.shape(1);
  }
  const auto first = static_cast<int64_t>(node.axis());
  const int64_t count = node.integer("num_axes");
  node.require(-1 <= count && count <= node.rank(0) - first, "num_axes is {}, for a rank of {}",
               count, node.rank(0));
  return {node.shape(0).begin() + first,
          count < 0 ? node.shape(0).end() : node.shape(0).begin() + first + count};
}

std::vector<Shape> covering_blobs(const NodeView& node) {
  const bool with_bias = node.has("bias_term") && node.integer("bias_term") != 0;
  return {size_t{node.has_input(1) ? 0U : 1U} + (with_bias ? 1 : 0), covered_shape(node)};
}

/// Lines an operand up with the input at `axis`.
std::string add_aligned(const NodeView& node, Parts& parts, size_t operand) {
  Shape shape = node.shape(operand);
  if (shape.empty()) {
    return parts.input(operand);
  }
  const auto start = node.shape(0).begin() + static_cast<int64_t>(node.axis());
  node.require(node.shape(0).end() - start >= std::ssize(shape) &&
                   std::equal(shape.begin(), shape.end(), start),
               "{} does not match {} from axis {}", to_string(shape), to_string(node.shape(0)),
               node.axis());
  shape.resize(node.shape(0).end() - start, 1);
  return parts.reshape(parts.input(operand), shape);
}

double largest_value(const TensorType& type) {
  if (!type.quantisation) {
    return 0;
  }
  const int64_t zero = type.quantisation->zero_point;
  return type.scale() *
         static_cast<double>(std::max(zero - lowest_of(type.dtype), highest_of(type.dtype) - zero));
}

Names expand_scale(const NodeView& node, Parts& parts) {
  const std::string product = parts.add("Mul", {parts.input(0), add_aligned(node, parts, 1)});
  if (!node.has_input(2)) {
    return {product};
  }
  parts.held_in(product, DType::int16, largest_value(node.input(0)) * largest_value(node.input(1)));
  return {parts.add("Add", {product, add_aligned(node, parts, 2)})};
}

const bool registered =
    define("Eltwise", {"eltwise_param"}, eltwise_operator(), expand_eltwise) &&
    define("Bias", {"bias_param", 1, covering_blobs},
           {.family = "caffe.Scale",
            .operands = {{"input"}, {"operand"}},
            .attributes = {{"axis", 1}, {"num_axes", 1}}},
           [](auto& node, Parts& parts) -> Names {
             return {parts.add("Add", {parts.input(0), add_aligned(node, parts, 1)})};
           }) &&
    define("Scale", {"scale_param", 1, covering_blobs},
           {.operands = {{"input"}, {"operand"}, {"bias", OperandKind::data, Arity::optional}},
            .attributes = {{"axis", 1}, {"num_axes", 1}, {"bias_term", 0}}},
           expand_scale);

}  // namespace

std::string eltwise_operation(const NodeView& node) {
  if (node.text("operation") != "SUM") {
    return node.text("operation") == "PROD" ? "Mul" : "Max";
  }
  const Reals& coefficients = node.reals("coeff");
  if (std::ranges::count(coefficients, 1.0F) == std::ssize(coefficients)) {
    return "Add";
  }
  return coefficients == Reals{1, -1} ? "Sub" : "WeightedSum";
}

}  // namespace opsweep::caffe
