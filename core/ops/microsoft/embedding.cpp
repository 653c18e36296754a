#include "core/ops/microsoft/normalisation.h"

namespace opsweep::microsoft {
namespace {

namespace embedding {
constexpr size_t word_ids = 0;
constexpr size_t segment_ids = 1;
constexpr size_t words = 2;
constexpr size_t positions = 3;
constexpr size_t segments = 4;
constexpr size_t gamma = 5;
constexpr size_t beta = 6;
constexpr size_t mask = 7;
constexpr size_t position_ids = 8;
/// How far behind a quantised table its scale and its zero point come.
constexpr size_t to_scale = 6;
constexpr size_t to_zero_point = 11;
}  // namespace embedding

bool has_coded_tables(const NodeView& node) {
  return node.op().operands.size() > embedding::position_ids + 1;
}

bool has_position_ids(const NodeView& node) {
  return !has_coded_tables(node) && node.has_input(embedding::position_ids);
}

void check_table(const NodeView& node, size_t table, std::optional<size_t> ids) {
  require_rank(node, table, 2);
  require_shape(node, table, {node.shape(table)[0], node.shape(embedding::words)[1]});
  if (ids) {
    require_values(node, *ids, 0, node.shape(table)[0] - 1);
  } else {
    node.require(node.shape(0)[1] <= node.shape(table)[0], "has {} tokens but only {} positions",
                 node.shape(0)[1], node.shape(table)[0]);
  }
}

OutputTypes infer_embedding(const NodeView& node) {
  using namespace embedding;
  require_rank(node, word_ids, 2);
  const Shape& tokens = node.shape(word_ids);
  require_shape(node, segment_ids, tokens);
  require_shape(node, mask, tokens);
  node.require(node.has_input(segment_ids) == node.has_input(segments),
               "needs both segment_ids and segment_embedding, or neither");
  check_table(node, words, word_ids);
  check_table(node, positions, has_position_ids(node) ? std::optional(position_ids) : std::nullopt);
  if (node.has_input(segments)) {
    check_table(node, segments, segment_ids);
  }
  if (has_position_ids(node) && node.shape(position_ids) != Shape{1, tokens[1]}) {
    require_shape(node, position_ids, tokens);
  }
  const int64_t hidden = node.shape(words)[1];
  require_shape(node, gamma, {hidden});
  require_shape(node, beta, {hidden});
  const Shape shape{tokens[0], tokens[1], hidden};
  const TensorType lengths{DType::int32, {tokens[0]}};
  if (!has_coded_tables(node)) {
    const TensorType like{node.input(words).real_dtype(), shape};
    return {like, lengths, like};
  }
  for (size_t table = words; table <= beta; ++table) {
    for (const size_t i : {table + to_scale, table + to_zero_point}) {
      node.require(node.has_input(i) == node.has_input(table),
                   "needs both '{}' and '{}', or neither", node.op().operand(table).name,
                   node.op().operand(i).name);
      require_one_value(node, i);
    }
    require_type_of(node, table + to_zero_point, table);
  }
  return {{DType::float32, shape}, lengths};
}

/// The mask has ones for the words, and then zeros.
std::string add_word_counts(const NodeView& node, Parts& parts) {
  if (!node.has_input(embedding::mask)) {
    return parts.constant(Tensor(node.output(1)));
  }
  return parts.add_with_list("ReduceSum", parts.input(embedding::mask), "axes", {1},
                             {{"keepdims", 0}});
}

Names expand_embedding(const NodeView& node, Parts& parts) {
  using namespace embedding;
  const auto real = [&](size_t table, const std::string& values) {
    return has_coded_tables(node) ? dequantised(parts, values, parts.input(table + to_scale),
                                                parts.input(table + to_zero_point))
                                  : values;
  };
  const auto rows = [&](size_t table, const std::string& ids) {
    return real(table, parts.add("Gather", {parts.input(table), ids}));
  };
  const std::string places =
      has_position_ids(node) ? parts.input(position_ids) : counting(parts, {node.shape(0)[1]});
  std::string sum = rows(words, parts.input(word_ids));
  sum = plus(parts, sum, rows(positions, places));
  if (node.has_input(segments)) {
    sum = plus(parts, sum, rows(segments, parts.input(segment_ids)));
  }
  const Norm norm{Centring::mean, 2, real(gamma, parts.input(gamma)),
                  real(beta, parts.input(beta))};
  return {add_norm(node, parts, sum, norm).result,
          node.has_output(1) ? add_word_counts(node, parts) : "", sum};
}

Operator embedding_operator(bool coded) {
  const auto ids = [](std::string name, Arity arity) {
    return typed_parameter(std::move(name), {DType::int32}, arity);
  };
  Operator op{.family = key_of("EmbedLayerNormalization"),
              .operands = {ids("input_ids", Arity::required),
                           ids("segment_ids", Arity::optional),
                           {"word_embedding"},
                           {"position_embedding"},
                           optional_operand("segment_embedding"),
                           lane_operand("gamma", Arity::required),
                           lane_operand("beta", Arity::required),
                           ids("mask", Arity::optional)},
              .attributes = {{"epsilon", 1e-12F}},
              .types = {{{DType::float32, DType::float16}}},
              .infer = infer_embedding};
  if (!coded) {
    op.operands.push_back(ids("position_ids", Arity::optional));
    op.attributes.push_back({"mask_index_type", 1});  // a hint for shape inference
    return op;
  }
  op.types = {{byte_codes}};
  for (const bool is_scale : {true, false}) {
    for (size_t i = embedding::words; i <= embedding::beta; ++i) {
      Operand& table = op.operands[i];
      table = {.name = table.name, .arity = table.arity, .domain = {-64, 128}};
      op.operands.push_back(is_scale ? scale_operand(table.name + "_scale", table.arity)
                                     : zero_point_operand(table.name + "_zero_point", table.arity));
    }
  }
  return op;
}

const bool registered =
    define("EmbedLayerNormalization", embedding_operator(false), expand_embedding) &&
    define("QEmbedLayerNormalization", embedding_operator(true), expand_embedding);

}  // namespace
}  // namespace opsweep::microsoft
