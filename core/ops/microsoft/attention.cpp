// Attention and QAttention, which project their input, and MultiHeadAttention, which does not.

#include "core/float_format.h"
#include "core/ops/microsoft/heads.h"
#include "core/ops/microsoft/products.h"

namespace opsweep::microsoft {
namespace {

/// A mask is each sample's length, their ends and then their starts, a flag for each key, or one
/// for each query and key.
void check_key_mask(const NodeView& node, size_t i, const AttentionSizes& sizes) {
  if (!node.has_input(i)) {
    return;
  }
  const int64_t batch = sizes.batch;
  const std::vector<Shape> forms{
      {batch}, {2 * batch}, {batch, sizes.keys}, {batch, sizes.queries, sizes.keys}};
  node.require(std::ranges::count(forms, node.shape(i)) > 0,
               "the mask is {}, and opsweep implements only {}, {}, {} and {}",
               to_string(node.shape(i)), to_string(forms[0]), to_string(forms[1]),
               to_string(forms[2]), to_string(forms[3]));
}

/// What the mask adds to the scores: 0 for a key that counts, and mask_filter_value for padding.
std::string add_mask_terms(const NodeView& node, Parts& parts, size_t i,
                           const AttentionSizes& sizes, const std::string& like) {
  if (!node.has_input(i)) {
    return "";
  }
  const std::string mask = parts.input(i);
  const int64_t batch = sizes.batch;
  std::string padding;
  if (node.rank(i) == 1) {
    const std::string keys = counting(parts, {sizes.keys});
    const auto is_before = [&](int64_t first) {
      const std::string limits = slice(parts, mask, 0, first, first + batch);
      return parts.add(
          "Less", {keys, cast_to(parts, parts.reshape(limits, {batch, 1, 1, 1}), DType::int64)});
    };
    padding = parts.add("Not", {is_before(0)});
    if (node.shape(i)[0] != batch) {
      padding = parts.add("Or", {padding, is_before(batch)});
    }
  } else {
    const Shape shape{batch, 1, node.rank(i) == 3 ? sizes.queries : 1, sizes.keys};
    padding = parts.add("Less", {parts.reshape(mask, shape), scalar_like(parts, mask, 1)});
  }
  // An infinite filter would make a NaN of the keys that count.
  const DType type = parts.type(like).real_dtype();
  const double filter = std::max(node.real("mask_filter_value"), -format_of(type).largest());
  return parts.add("Mul", {cast_to(parts, padding, type), scalar_like(parts, like, filter)});
}

/// Each query sees the keys up to its own, which are the last.
std::string add_past_only(const NodeView& node, Parts& parts, const AttentionSizes& sizes) {
  if (!flag_of(node, "unidirectional") || sizes.queries == 1) {
    return "";
  }
  Tensor visible(TensorType{DType::boolean, {sizes.queries, sizes.keys}});
  for (int64_t i = 0; i < visible.size(); ++i) {
    const bool seen = i % sizes.keys <= sizes.keys - sizes.queries + i / sizes.keys;
    visible.set_integer(i, seen ? 1 : 0);
  }
  return parts.constant(std::move(visible));
}

/// Where Attention and QAttention keep the inputs that follow the bias.
struct ProjectingInputs {
  size_t mask;
  size_t past;
  std::optional<size_t> score_bias;
};

bool projects_codes(const NodeView& node) { return node.op().operand(1).own_types.has_value(); }

ProjectingInputs projecting_inputs(const NodeView& node) {
  return projects_codes(node) ? ProjectingInputs{5, 8, {}} : ProjectingInputs{3, 4, 5};
}

AttentionSizes projecting_sizes(const NodeView& node) {
  require_rank(node, 0, 3);
  require_rank(node, 1, 2);
  const Shape& input = node.shape(0);
  const int64_t columns = node.shape(1)[1];
  const Integers widths =
      node.has("qkv_hidden_sizes") ? node.integers("qkv_hidden_sizes") : Integers(3, columns / 3);
  node.require(widths.size() == 3 && widths[0] == widths[1] && widths[0] >= 0 &&
                   widths[0] <= columns && widths[2] == columns - 2 * widths[0],
               "cannot split {} columns into queries, keys and values of {}", columns,
               fmt::join(widths, ", "));
  const int64_t heads = node.integer("num_heads");
  AttentionSizes sizes{.batch = input[0],
                       .queries = input[1],
                       .keys = input[1],
                       .heads = heads,
                       .key_heads = heads,
                       .head_size = head_size_of(node, widths[0], heads),
                       .value_size = head_size_of(node, widths[2], heads)};
  if (const size_t past = projecting_inputs(node).past; node.has_input(past)) {
    require_rank(node, past, 5);
    require_shape(node, past, {2, sizes.batch, heads, node.shape(past)[3], sizes.head_size});
    sizes.keys += node.shape(past)[3];
  }
  return sizes;
}

OutputTypes infer_projecting(const NodeView& node) {
  refuse_features(node, {"do_rotary", "past_present_share_buffer", "past_sequence_length"});
  const AttentionSizes sizes = projecting_sizes(node);
  const ProjectingInputs at = projecting_inputs(node);
  const int64_t columns = node.shape(1)[1];
  require_shape(node, 1, {node.shape(0)[2], columns});
  require_shape(node, 2, {columns});
  check_key_mask(node, at.mask, sizes);
  if (at.score_bias) {
    require_score_bias(node, *at.score_bias, sizes);
  }
  node.require(
      sizes.head_size == sizes.value_size || (!node.has_input(at.past) && !node.has_output(1)),
      "keeps a past only of keys and values of one size");
  if (projects_codes(node)) {
    require_one_value(node, 3);
    require_one_value(node, 6);
    require_one_or_columns(node, 4, columns);
    require_one_or_columns(node, 7, columns);
    require_type_of(node, 6, 0);
    require_type_of(node, 7, 1);
  }
  const DType type = node.input(projects_codes(node) ? 2 : 0).real_dtype();
  return {{type, {sizes.batch, sizes.queries, sizes.heads * sizes.value_size}},
          {type, {2, sizes.batch, sizes.heads, sizes.keys, sizes.head_size}}};
}

std::string add_projection(const NodeView& node, Parts& parts) {
  if (!projects_codes(node)) {
    return plus(parts, parts.add("MatMul", {parts.input(0), parts.input(1)}), parts.input(2));
  }
  const std::string product =
      add_coded_product(parts, {parts.input(0), parts.input(3), parts.input(6)},
                        {parts.input(1), parts.input(4), parts.input(7)});
  return cast_to(parts, plus(parts, product, parts.input(2)), node.input(2).real_dtype());
}

Names expand_projecting(const NodeView& node, Parts& parts) {
  const AttentionSizes sizes = projecting_sizes(node);
  const ProjectingInputs at = projecting_inputs(node);
  const std::string projected = add_projection(node, parts);
  const int64_t width = sizes.heads * sizes.head_size;
  const auto heads_from = [&](int64_t first, int64_t last) {
    return swap_heads(parts,
                      split_heads(parts, slice(parts, projected, 2, first, last), sizes.heads));
  };
  const std::string queries = heads_from(0, width);
  Names cached{heads_from(width, 2 * width), heads_from(2 * width, node.shape(1)[1])};
  for (int64_t i = 0; i < 2 && sizes.keys > sizes.queries; ++i) {
    const Shape shape{sizes.batch, sizes.heads, sizes.keys - sizes.queries, sizes.head_size};
    const std::string past = parts.reshape(slice(parts, parts.input(at.past), 0, i, i + 1), shape);
    cached[i] =
        parts.add("Concat", {cast_to(parts, past, parts.type(queries).real_dtype()), cached[i]},
                  {{"axis", 2}});
  }
  const Scoring scoring{.terms = {at.score_bias ? parts.input(*at.score_bias) : "",
                                  add_mask_terms(node, parts, at.mask, sizes, queries)},
                        .visible = add_past_only(node, parts, sizes)};
  Names results{add_attention(node, parts, queries, cached[0], cached[1], scoring)};
  if (node.has_output(1)) {
    const std::string both = parts.add("Concat", cached, {{"axis", 0}});
    results.push_back(parts.reshape(both, node.output(1).shape));
  }
  return results;
}

namespace multi_head {
constexpr size_t query = 0;
constexpr size_t key = 1;
constexpr size_t value = 2;
constexpr size_t bias = 3;
constexpr size_t mask = 4;
constexpr size_t score_bias = 5;
constexpr size_t past_key = 6;
constexpr size_t past_value = 7;
}  // namespace multi_head

/// How a MultiHeadAttention is given its keys and values.
enum class KeyLayout { tokens, heads, packed_together, packed_with_queries };

KeyLayout key_layout(const NodeView& node) {
  using namespace multi_head;
  const KeyLayout layout = node.rank(query) == 5 ? KeyLayout::packed_with_queries
                           : node.rank(key) == 5 ? KeyLayout::packed_together
                           : node.rank(key) == 4 ? KeyLayout::heads
                                                 : KeyLayout::tokens;
  node.require(node.has_input(key) == (layout != KeyLayout::packed_with_queries) &&
                   node.has_input(value) == (layout <= KeyLayout::heads),
               "needs its keys and values once, either packed or apart");
  return layout;
}

/// Without the past.
AttentionSizes given_sizes(const NodeView& node) {
  using namespace multi_head;
  const KeyLayout layout = key_layout(node);
  const int64_t heads = node.integer("num_heads");
  const Shape& q = node.shape(query);
  if (layout == KeyLayout::packed_with_queries) {
    require_shape(node, query, {q[0], q[1], heads, 3, q[4]});
    return {q[0], q[1], q[1], heads, heads, q[4], q[4]};
  }
  require_rank(node, query, 3);
  const int64_t size = head_size_of(node, q[2], heads);
  const Shape& k = node.shape(key);
  if (layout == KeyLayout::packed_together) {
    require_shape(node, key, {q[0], k[1], heads, 2, size});
    return {q[0], q[1], k[1], heads, heads, size, size};
  }
  if (layout == KeyLayout::heads) {
    require_shape(node, key, {q[0], heads, k[2], size});
    require_shape(node, value, k);
    return {q[0], q[1], k[2], heads, heads, size, size};
  }
  require_rank(node, key, 3);
  require_rank(node, value, 3);
  const int64_t value_width = node.shape(value)[2];
  require_shape(node, key, {q[0], k[1], q[2]});
  require_shape(node, value, {q[0], k[1], value_width});
  return {q[0], q[1], k[1], heads, heads, size, head_size_of(node, value_width, heads)};
}

AttentionSizes multi_head_sizes(const NodeView& node) {
  using namespace multi_head;
  AttentionSizes sizes = given_sizes(node);
  node.require(
      !flag_of(node, "unidirectional") || sizes.queries == 1 || sizes.queries == sizes.keys,
      "is unidirectional, but has {} queries for {} new keys", sizes.queries, sizes.keys);
  node.require(node.has_input(past_key) == node.has_input(past_value),
               "needs both past_key and past_value, or neither");
  if (node.has_input(past_key)) {
    require_rank(node, past_key, 4);
    const int64_t past = node.shape(past_key)[2];
    require_shape(node, past_key, {sizes.batch, sizes.heads, past, sizes.head_size});
    require_shape(node, past_value, {sizes.batch, sizes.heads, past, sizes.value_size});
    sizes.keys += past;
  }
  return sizes;
}

OutputTypes infer_multi_head(const NodeView& node) {
  refuse_features(node, {"past_sequence_length", "cache_indirection"});
  node.require(!node.has_output(3), "opsweep does not implement the output 'qk'");
  const AttentionSizes sizes = multi_head_sizes(node);
  require_shape(node, multi_head::bias, {sizes.heads * (2 * sizes.head_size + sizes.value_size)});
  check_key_mask(node, multi_head::mask, sizes);
  require_score_bias(node, multi_head::score_bias, sizes);
  const DType type = node.input(0).real_dtype();
  const TensorType result{type, {sizes.batch, sizes.queries, sizes.heads * sizes.value_size}};
  return {result,
          {type, {sizes.batch, sizes.heads, sizes.keys, sizes.head_size}},
          {type, {sizes.batch, sizes.heads, sizes.keys, sizes.value_size}},
          result};
}

/// The queries, the new keys or the new values, as heads with their bias.
std::string add_given_heads(const NodeView& node, Parts& parts, const AttentionSizes& sizes,
                            size_t which) {
  const KeyLayout layout = key_layout(node);
  const bool is_query = which == multi_head::query;
  if (layout == KeyLayout::heads && !is_query) {
    return parts.input(which);  // a cache, which has had its bias
  }
  std::string tokens = parts.input(which);
  if (layout == KeyLayout::packed_with_queries || (layout != KeyLayout::tokens && !is_query)) {
    const size_t packed =
        layout == KeyLayout::packed_together ? multi_head::key : multi_head::query;
    const auto place = static_cast<int64_t>(which - packed);
    tokens = parts.reshape(slice(parts, parts.input(packed), 3, place, place + 1),
                           {sizes.batch, node.shape(packed)[1], sizes.heads * sizes.head_size});
  }
  if (node.has_input(multi_head::bias)) {
    const int64_t first = static_cast<int64_t>(which) * sizes.heads * sizes.head_size;
    tokens =
        plus(parts, tokens,
             slice(parts, parts.input(multi_head::bias), 0, first, first + parts.shape(tokens)[2]));
  }
  return swap_heads(parts, split_heads(parts, tokens, sizes.heads));
}

Names expand_multi_head(const NodeView& node, Parts& parts) {
  using namespace multi_head;
  const AttentionSizes sizes = multi_head_sizes(node);
  const auto with_past = [&](size_t past, size_t which) {
    const std::string heads = add_given_heads(node, parts, sizes, which);
    return node.has_input(past) && node.shape(past)[2] > 0
               ? parts.add("Concat", {parts.input(past), heads}, {{"axis", 2}})
               : heads;
  };
  const std::string queries = add_given_heads(node, parts, sizes, query);
  const std::string keys = with_past(past_key, key);
  const std::string values = with_past(past_value, value);
  const Scoring scoring{
      .terms = {parts.input(score_bias), add_mask_terms(node, parts, mask, sizes, queries)},
      .visible = add_past_only(node, parts, sizes)};
  return {add_attention(node, parts, queries, keys, values, scoring), keys, values};
}

Operand mask_operand(std::string name) {
  return typed_parameter(std::move(name), {DType::int32}, Arity::optional);
}

std::vector<AttributeSpec> with_mask_attributes(std::vector<AttributeSpec> others) {
  others.insert(
      others.end(),
      {{"num_heads"}, {"scale", 0.0F}, {"unidirectional", 0}, {"mask_filter_value", -10000.0F}});
  return others;
}

constexpr Domain token_values{-2, 2};

const bool registered =
    define("Attention",
           with_sizes({.operands = {{.name = "input", .domain = token_values},
                                    {"weights", OperandKind::weights},
                                    {"bias", OperandKind::weights, Arity::optional, 1, {-1, 1}},
                                    mask_operand("mask_index"),
                                    optional_operand("past", token_values),
                                    optional_operand("attention_bias", token_values),
                                    mask_operand("past_sequence_length")},
                       .attributes = with_mask_attributes({{"qkv_hidden_sizes"},
                                                           {"do_rotary", 0},
                                                           {"rotary_embedding_dim"},
                                                           {"past_present_share_buffer", 0}}),
                       .infer = infer_projecting},
                      projecting_sizes),
           expand_projecting) &&
    define("QAttention",
           with_sizes(
               {.family = key_of("Attention"),
                .operands = {code_operand("input"), code_operand("weights"),
                             float_parameter("bias", {-1, 1}), float_parameter("input_scale", {}),
                             float_parameter("weight_scale", {}), mask_operand("mask_index"),
                             zero_point_operand("input_zero_point"),
                             zero_point_operand("weight_zero_point"),
                             float_parameter("past", token_values, Arity::optional)},
                .attributes =
                    with_mask_attributes({{"do_rotary", 0}, {"past_present_share_buffer", 0}}),
                .types = {{byte_codes}},
                .infer = infer_projecting},
               projecting_sizes),
           expand_projecting) &&
    define("MultiHeadAttention",
           with_sizes({.operands = {{.name = "query", .domain = token_values},
                                    optional_operand("key", token_values),
                                    optional_operand("value"),
                                    {"bias", OperandKind::weights, Arity::optional, 1, {-1, 1}},
                                    mask_operand("key_padding_mask"),
                                    optional_operand("attention_bias", token_values),
                                    optional_operand("past_key", token_values),
                                    optional_operand("past_value"),
                                    mask_operand("past_sequence_length"),
                                    mask_operand("cache_indirection")},
                       .attributes = with_mask_attributes({}),
                       .infer = infer_multi_head},
                      multi_head_sizes),
           expand_multi_head);

}  // namespace
}  // namespace opsweep::microsoft
