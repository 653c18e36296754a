// Each sample has its own number of tokens, seqlens_k + 1, of which the queries are the last. In a
// first prompt they are the first, and a shorter sample is padded on the right.

#include "core/ops/microsoft/group_query_attention.h"

#include "core/ops/microsoft/heads.h"

namespace opsweep::microsoft {
namespace {

namespace grouped {
constexpr size_t query = 0;
constexpr size_t key = 1;
constexpr size_t value = 2;
constexpr size_t past_key = 3;
constexpr size_t past_value = 4;
constexpr size_t last_tokens = 5;
constexpr size_t total = 6;
constexpr size_t cosines = 7;
constexpr size_t sines = 8;
constexpr size_t position_ids = 9;
constexpr size_t score_bias = 10;
constexpr size_t head_sink = 11;
}  // namespace grouped

/// The rows of the past, which in a buffer of fixed size are more than its tokens.
int64_t past_rows(const NodeView& node) {
  if (!node.has_input(grouped::past_key)) {
    return 0;
  }
  require_rank(node, grouped::past_key, 4);
  return node.shape(grouped::past_key)[2];
}

/// Until total_sequence_length is known, the cache is taken to grow by the new tokens.
AttentionSizes grouped_sizes(const NodeView& node) {
  using namespace grouped;
  require_rank(node, query, 3);
  require_one_value(node, total);
  const Shape& shape = node.shape(query);
  const int64_t heads = node.integer("num_heads");
  const int64_t key_heads = node.integer("kv_num_heads");
  node.require(key_heads > 0 && heads > 0 && heads <= shape[2] && heads % key_heads == 0,
               "cannot make {} groups of {} heads", key_heads, heads);
  const int64_t size =
      head_size_of(node, shape[2], node.has_input(key) ? heads : heads + 2 * key_heads);
  const int64_t keys =
      node.has_data(total) ? node.data(total).integer(0) : past_rows(node) + shape[1];
  return {shape[0], shape[1], keys, heads, key_heads, size, size};
}

void check_lengths(const NodeView& node, const AttentionSizes& sizes) {
  using namespace grouped;
  node.require(sizes.queries <= sizes.keys && sizes.keys <= past_rows(node) + sizes.queries,
               "total_sequence_length is {}, with {} new tokens and room for {} past ones",
               sizes.keys, sizes.queries, past_rows(node));
  node.require(node.input(last_tokens).elements() == sizes.batch,
               "seqlens_k is {}, for a batch of {}", to_string(node.shape(last_tokens)),
               sizes.batch);
  const bool is_first_prompt = sizes.keys == sizes.queries;
  require_values(node, last_tokens, is_first_prompt ? 0 : sizes.queries - 1, sizes.keys - 1);
}

void check_rotation(const NodeView& node, const AttentionSizes& sizes) {
  using namespace grouped;
  require_angle_tables(node, cosines, sizes.head_size);
  const int64_t rows = node.shape(cosines)[0];
  if (node.has_input(position_ids)) {
    require_shape(node, position_ids, {sizes.batch, sizes.queries});
    require_values(node, position_ids, 0, rows - 1);
  } else {
    node.require(sizes.keys <= rows || !node.has_data(total),
                 "has {} tokens, but cos_cache has only {} positions", sizes.keys, rows);
  }
}

OutputTypes infer_grouped(const NodeView& node) {
  using namespace grouped;
  refuse_features(node, {"k_scale", "v_scale", "q_norm_weight", "k_norm_weight", "query_seqlens",
                         "k_quant_type", "v_quant_type", "kv_cache_bit_width",
                         "sliding_window_cache", "qk_output"});
  node.require(!node.has_output(3), "opsweep does not implement the output 'output_qk'");
  const AttentionSizes sizes = grouped_sizes(node);
  node.require(node.has_input(key) == node.has_input(value) &&
                   node.has_input(past_key) == node.has_input(past_value),
               "needs values wherever it has keys");
  Shape cache{sizes.batch, sizes.key_heads, past_rows(node), sizes.head_size};
  for (const size_t i : {0, 1}) {
    require_shape(node, key + i, {sizes.batch, sizes.queries, sizes.key_heads * sizes.head_size});
    require_shape(node, past_key + i, cache);
  }
  check_lengths(node, sizes);
  if (flag_of(node, "do_rotary")) {
    check_rotation(node, sizes);
  }
  require_score_bias(node, score_bias, sizes);
  require_shape(node, head_sink, {sizes.heads});
  const int64_t window = node.integer("local_window_size");
  node.require(window == -1 || (window > 0 && flag_of(node, "causal")),
               "local_window_size is {}: it must be -1, or positive and causal", window);
  cache[2] = std::max(cache[2], sizes.keys);
  const DType type = node.input(query).real_dtype();
  const TensorType result{type, {sizes.batch, sizes.queries, sizes.heads * sizes.head_size}};
  return {result, {type, cache}, {type, cache}, result};
}

class GroupedAttention {
 public:
  GroupedAttention(const NodeView& node, Parts& parts)
      : node_(node), parts_(parts), sizes_(grouped_sizes(node)) {
    const std::string last = parts.reshape(parts.input(grouped::last_tokens), {sizes_.batch, 1});
    lengths_ = plus(parts, cast_to(parts, last, DType::int64), number(1));
    const std::string earlier = parts.add("Sub", {lengths_, number(sizes_.queries)});
    pasts_ = where_less(earlier, number(0), number(0), earlier);
    places_ = plus(parts, pasts_, counting(parts, {sizes_.queries}));
  }

  Names expand() {
    using namespace grouped;
    const std::string queries = swap_heads(parts_, turned(tokens(query)));
    const std::string rows = cache_rows();
    const std::string keys = cache(past_key, turned(tokens(key)), rows);
    const std::string values = cache(past_value, tokens(value), rows);
    const Scoring scoring{node_.real("softcap"), {parts_.input(score_bias)}, visible(), sink()};
    const std::string used_keys = slice(parts_, keys, 2, 0, sizes_.keys);
    const std::string used_values = slice(parts_, values, 2, 0, sizes_.keys);
    return {add_attention(node_, parts_, queries, used_keys, used_values, scoring), keys, values};
  }

 private:
  std::string number(int64_t value) {
    return parts_.constant(Tensor::of_integers(DType::int64, {}, {value}));
  }

  std::string where_less(const std::string& a, const std::string& b, const std::string& then,
                         const std::string& otherwise) {
    return parts_.add("Where", {parts_.add("Less", {a, b}), then, otherwise});
  }

  std::string tokens(size_t which) {
    const int64_t heads = which == grouped::query ? sizes_.heads : sizes_.key_heads;
    if (node_.has_input(grouped::key)) {
      return split_heads(parts_, parts_.input(which), heads);
    }
    const int64_t before =
        (which > grouped::query ? sizes_.heads : 0) + (which > grouped::key ? sizes_.key_heads : 0);
    const std::string own = slice(parts_, parts_.input(grouped::query), 2,
                                  before * sizes_.head_size, (before + heads) * sizes_.head_size);
    return split_heads(parts_, own, heads);
  }

  std::string turned(const std::string& tokens) {
    if (!flag_of(node_, "do_rotary")) {
      return tokens;
    }
    std::string positions = parts_.input(grouped::position_ids);
    if (positions.empty()) {
      positions = places_;
    } else if (sizes_.keys == sizes_.queries) {
      // A first prompt counts on from the very first of them.
      const std::string first = slice(parts_, slice(parts_, positions, 0, 0, 1), 1, 0, 1);
      positions = plus(parts_, first, counting(parts_, {sizes_.queries}));
    }
    return add_rotation(parts_, tokens, positions, parts_.input(grouped::cosines),
                        parts_.input(grouped::sines), flag_of(node_, "rotary_interleaved"));
  }

  /// Where each row of the new cache comes from, when each sample has its past rows, its new ones
  /// and a row of zeros.
  std::string cache_rows() {
    const int64_t past = past_rows(node_);
    const std::string rows = counting(parts_, {std::max(past, sizes_.keys)});
    const std::string new_rows = plus(parts_, parts_.add("Sub", {rows, pasts_}), number(past));
    const std::string later = where_less(rows, lengths_, new_rows, number(past + sizes_.queries));
    const std::string own = where_less(rows, pasts_, rows, later);
    return plus(parts_, own, counting(parts_, {sizes_.batch, 1}, past + sizes_.queries + 1));
  }

  std::string cache(size_t past, const std::string& fresh, const std::string& rows) {
    const TensorType blank{node_.input(0).real_dtype(),
                           {sizes_.batch, 1, sizes_.key_heads, sizes_.head_size}};
    Names sources{fresh, parts_.constant(Tensor(blank))};
    if (past_rows(node_) > 0) {
      sources.insert(sources.begin(), swap_heads(parts_, parts_.input(past)));
    }
    const std::string all = parts_.add("Concat", sources, {{"axis", 1}});
    const Shape flat{element_count(parts_.shape(all), 0, 2), sizes_.key_heads, sizes_.head_size};
    return swap_heads(parts_, parts_.add("Gather", {parts_.reshape(all, flat), rows}));
  }

  std::string visible() {
    const std::string keys = counting(parts_, {sizes_.keys});
    if (!flag_of(node_, "causal")) {
      return parts_.add("Less", {keys, parts_.reshape(lengths_, {sizes_.batch, 1, 1, 1})});
    }
    const std::string own = parts_.reshape(places_, {sizes_.batch, 1, sizes_.queries, 1});
    std::string seen = parts_.add("Less", {keys, plus(parts_, own, number(1))});
    // The window counts the query's own key.
    if (const int64_t window = node_.integer("local_window_size"); window > 0) {
      const std::string before = parts_.add("Sub", {own, number(window)});
      seen = parts_.add("And", {seen, parts_.add("Less", {before, keys})});
    }
    return seen;
  }

  std::string sink() {
    if (node_.has_input(grouped::head_sink) || node_.integer("smooth_softmax") != 1) {
      return parts_.input(grouped::head_sink);
    }
    return parts_.constant(Tensor(TensorType{node_.input(0).real_dtype(), {sizes_.heads}}));
  }

  const NodeView& node_;
  Parts& parts_;
  AttentionSizes sizes_;
  /// For each sample, its tokens after the step and before it.
  std::string lengths_;
  std::string pasts_;
  /// For each sample and query, its place among those tokens.
  std::string places_;
};

Operator grouped_operator() {
  constexpr Domain scored{-2, 2};
  constexpr Domain angle{-1, 1, true};
  const auto unused = [](std::string name) {
    return typed_parameter(std::move(name), types::all, Arity::optional);
  };
  return {.operands = {{.name = "query", .domain = scored},
                       optional_operand("key", scored),
                       optional_operand("value"),
                       optional_operand("past_key", scored),
                       optional_operand("past_value"),
                       typed_parameter("seqlens_k", {DType::int32}),
                       typed_parameter("total_sequence_length", {DType::int32}),
                       optional_operand("cos_cache", angle),
                       optional_operand("sin_cache", angle),
                       typed_parameter("position_ids", {DType::int64}, Arity::optional),
                       optional_operand("attention_bias", scored),
                       {"head_sink", OperandKind::weights, Arity::optional, 1, scored},
                       unused("k_scale"),
                       unused("v_scale"),
                       unused("q_norm_weight"),
                       unused("k_norm_weight"),
                       unused("query_seqlens")},
          .attributes = {{"num_heads"},
                         {"kv_num_heads"},
                         {"scale", 0.0F},
                         {"softcap", 0.0F},
                         {"causal", 1},
                         {"local_window_size", -1},
                         {"do_rotary", 0},
                         {"rotary_interleaved", 0},
                         {"smooth_softmax", -1},
                         {"qk_output", 0},
                         {"sliding_window_cache", 0},
                         {"k_quant_type", std::string("NONE")},
                         {"v_quant_type", std::string("NONE")},
                         {"kv_cache_bit_width", 0},
                         {"qk_norm_epsilon", 1e-6F},
                         {"q_norm_epsilon"},
                         {"k_norm_epsilon"}},
          .infer = infer_grouped};
}

const bool registered = define(
    "GroupQueryAttention", with_sizes(grouped_operator(), grouped_sizes),
    [](const NodeView& node, Parts& parts) { return GroupedAttention(node, parts).expand(); });

}  // namespace

std::vector<int64_t> cached_tokens(const NodeView& node) {
  std::vector<int64_t> counts = node.data(grouped::last_tokens).integers();
  for (int64_t& count : counts) {
    ++count;
  }
  return counts;
}

}  // namespace opsweep::microsoft
