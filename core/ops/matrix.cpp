#include "core/ops/matrix.h"

#include <algorithm>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

OutputTypes infer_matmul(const NodeView& node) {
  const MatrixProduct product = matrix_product_of(node);
  Shape shape = product.batch;
  if (node.rank(0) > 1) {
    shape.push_back(product.m);
  }
  if (node.rank(1) > 1) {
    shape.push_back(product.n);
  }
  return with_shape(node, shape);
}

OutputTypes infer_gemm(const NodeView& node) {
  node.require(node.rank(1) == 2, "B must be a matrix");
  node.require(node.rank(0) == 2 || node.opset() >= 29, "A must be a matrix before opset 29");
  node.require(node.has_input(2) || node.opset() >= 11, "needs its input C before opset 11");
  const Shape shape = infer_matmul(node)[0].shape;
  if (node.has_input(2)) {
    node.require(broadcast(node.shape(2), shape) == shape,
                 "C is {}, which does not broadcast to {}", to_string(node.shape(2)),
                 to_string(shape));
  }
  return with_shape(node, shape);
}

/// One letter for each batch axis of an operand: 'b' where it is broadcast and 'k' where it is
/// kept. An axis that is 1 in both operands fits either, and is left out.
std::string batch_pattern(const Shape& own, const Shape& batch) {
  std::string pattern;
  for (size_t axis = 0; axis < batch.size(); ++axis) {
    if (batch[axis] != 1) {
      pattern += own[axis] == 1 ? 'b' : 'k';
    }
  }
  return pattern;
}

FeatureValue a_mixes_broadcast(const NodeView& node) {
  const MatrixProduct product = matrix_product_of(node);
  const std::string pattern = batch_pattern(product.batch_a, product.batch);
  return pattern.find('b') != std::string::npos && pattern.find('k') != std::string::npos;
}

FeatureValue b_keeps_after_broadcast(const NodeView& node) {
  const MatrixProduct product = matrix_product_of(node);
  return batch_pattern(product.batch_b, product.batch).find("bk") != std::string::npos;
}

FeatureValue mutual_broadcast(const NodeView& node) {
  const MatrixProduct product = matrix_product_of(node);
  return product.batch_a != product.batch && product.batch_b != product.batch;
}

FeatureValue largest_batch(const NodeView& node) {
  const Shape batch = matrix_product_of(node).batch;
  return batch.empty() ? FeatureValue() : std::ranges::max(batch);
}

std::vector<Feature> with_size_features(std::vector<Feature> others) {
  others.push_back({"m", "rows of the result", [](auto& n) { return matrix_product_of(n).m; }, 1});
  others.push_back({"k", "terms in each sum", [](auto& n) { return matrix_product_of(n).k; }, 1});
  others.push_back(
      {"n", "columns of the result", [](auto& n) { return matrix_product_of(n).n; }, 1});
  return others;
}

int64_t inner_size(const NodeView& node) { return matrix_product_of(node).k; }

std::vector<Node> upgrade_gemm(const NodeView& node, Graph& /*into*/) {
  Node upgraded = node.node();
  upgraded.attributes.erase("broadcast");
  return {upgraded};
}

OutputTypes infer_det(const NodeView& node) {
  const Shape& shape = node.shape(0);
  node.require(shape.size() >= 2 && shape.end()[-1] == shape.end()[-2],
               "the input {} does not hold square matrices", fmt::join(shape, "x"));
  return with_shape(node, {shape.begin(), shape.end() - 2});
}

const std::vector<TypesSince> product_types{
    {types::ieee}, {types::wide_integers, 9}, {types::bfloat, 13}};

const bool registered = operators().add({
    {"MatMul",
     {.family = "matmul",
      .versions = {1, 9, 13},
      .operands = {{"a"}, {"b", OperandKind::weights}},
      .types = product_types,
      .infer = infer_matmul,
      .features = with_size_features({
          {"batch.largest", "the largest dimension before the matrices", largest_batch, 1},
          {"broadcast.mutual", "each input is broadcast along some axis", mutual_broadcast},
          {"broadcast.a_mixed", "A is broadcast along some batch axes and not others",
           a_mixes_broadcast},
          {"broadcast.b_kept_inside", "B keeps a batch axis inside one that it broadcasts",
           b_keeps_after_broadcast},
      }),
      .terms = inner_size,
      .weight_axis = [](auto& node) { return node.rank(1) > 1 ? node.rank(1) - 1 : -1; }}},
    {"Gemm",
     {.family = "gemm",
      .versions = {6, 7, 9, 11, 13, 29},
      .operands = {{"a"}, {"b", OperandKind::weights}, {"c", OperandKind::bias, Arity::optional}},
      .attributes = {{"alpha", 1.0F},
                     {"beta", 1.0F},
                     {"transA", 0},
                     {"transB", 0},
                     {.name = "broadcast", .initial = 0, .until = 6}},
      .types = product_types,
      .infer = infer_gemm,
      .features = with_size_features({}),
      .terms = inner_size,
      .weight_axis = [](auto& node) { return flag_of(node, "transB") ? 0 : 1; },
      .upgrade = upgrade_gemm}},
    {"Det",
     {.family = "det",
      .versions = {11, 22},
      .operands = {{"input"}},
      .types = floats_with_bfloat_from(22),
      .infer = infer_det}},
});

}  // namespace

MatrixProduct matrix_product_of(const NodeView& node) {
  Shape a = node.shape(0);
  Shape b = node.shape(1);
  node.require(!a.empty() && !b.empty(), "an input is a scalar");
  if (a.size() == 1) {
    a.insert(a.begin(), 1);
  }
  if (b.size() == 1) {
    b.push_back(1);
  }
  MatrixProduct product{.transposed_a = flag_of(node, "transA") && node.rank(0) > 1,
                        .transposed_b = flag_of(node, "transB")};
  product.m = a.end()[product.transposed_a ? -1 : -2];
  product.k = a.end()[product.transposed_a ? -2 : -1];
  product.n = b.end()[product.transposed_b ? -2 : -1];
  const int64_t b_terms = b.end()[product.transposed_b ? -1 : -2];
  a.resize(a.size() - 2);
  b.resize(b.size() - 2);
  const std::optional<Shape> batch = broadcast(a, b);
  if (!batch || b_terms != product.k) {
    node.require(false, "cannot multiply {} by {}", to_string(node.shape(0)),
                 to_string(node.shape(1)));
  }
  product.batch = batch.value();
  product.batch_a = padded_to_rank(a, batch->size());
  product.batch_b = padded_to_rank(b, batch->size());
  return product;
}

}  // namespace opsweep
