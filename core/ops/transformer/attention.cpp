#include "core/ops/transformer/attention.h"

#include <algorithm>
#include <cmath>

#include "core/formats/onnx_types.h"
#include "core/ops/operands.h"

namespace opsweep {
namespace {

int64_t past_length_of(const NodeView& node) {
  using namespace attention_input;
  node.require(node.has_input(past_key) == node.has_input(past_value),
               "has only one of past_key and past_value");
  if (!node.has_input(past_key)) {
    return 0;
  }
  node.require(!node.has_input(nonpad_kv_seqlen), "has both a past and nonpad_kv_seqlen");
  node.require(node.rank(past_key) == 4, "past_key has rank {}, not 4", node.rank(past_key));
  return node.shape(past_key)[2];
}

/// From opset 24 a short last axis is padded, even one of length 1.
int64_t mask_length_of(const NodeView& node, int64_t total) {
  using attention_input::mask;
  const bool may_be_short = node.opset() >= 24 && node.has_input(mask) && node.rank(mask) > 0;
  return may_be_short ? std::min(node.shape(mask).back(), total) : total;
}

int64_t window_size_of(const NodeView& node, std::string_view name) {
  const int64_t size = node.has(name) ? node.integer(name) : -1;
  node.require(size >= -1, "{} is {}, below -1", name, size);
  return size;
}

DType softmax_type_of(const NodeView& node) {
  if (!node.has("softmax_precision")) {
    return node.input(0).real_dtype();
  }
  const DType type = dtype_from_onnx(node.integer("softmax_precision"));
  node.require((types::ieee | types::bfloat).contains(type), "softmax_precision cannot be {}",
               name_of(type));
  return type;
}

OutputTypes infer_attention(const NodeView& node) {
  using namespace attention_input;
  const Attention sizes = attention_of(node);
  require_shape(node, past_key, sizes.past_key().shape());
  require_shape(node, past_value, sizes.past_value().shape());
  require_shape(node, nonpad_kv_seqlen, {sizes.query.batch});
  require_type_of(node, past_value, value);
  if (node.has_input(mask)) {
    const Shape whole = sizes.mask().shape();
    node.require(broadcast(node.shape(mask), whole) == whole,
                 "the mask is {}, which does not broadcast to {}", to_string(node.shape(mask)),
                 to_string(whole));
  }
  const DType type = node.input(query).real_dtype();
  return {{type, sizes.output().shape()},
          {type, sizes.present_key().shape()},
          {node.input(value).real_dtype(), sizes.present_value().shape()},
          {type, sizes.scores().shape()}};
}

std::vector<Feature> attention_features() {
  std::vector<Feature> features = grouped_head_features();
  features.insert(
      features.end(),
      {{"kv_sequence", "number of new keys in a head",
        [](auto& n) { return attention_of(n).key.length; }, 1},
       {"past", "number of past keys in a head", [](auto& n) { return attention_of(n).past; }, 0},
       {"total_sequence", "number of past and new keys in a head",
        [](auto& n) { return attention_of(n).total(); }, 1},
       {"causal", "no query sees a later key", [](auto& n) { return attention_of(n).causal; }},
       {"gives_present", "the node has its output present_key",
        [](auto& n) { return n.has_output(attention_output::present_key); }},
       {"gives_scores", "the node has its output qk_matmul_output",
        [](auto& n) { return n.has_output(attention_output::scores); }}});
  return features;
}

/// A term for each value, and its share of the products of a query with the keys.
int64_t attention_terms(const NodeView& node) {
  const Attention sizes = attention_of(node);
  return sizes.total() +
         ceil_div(sizes.total() * sizes.key.size, std::max<int64_t>(sizes.value.size, 1));
}

/// Scores then differ by about 1, so that several keys share a query's weight.
constexpr Domain score_factors{-2, 2};

const bool registered = operators().add({
    {"Attention",
     {.family = "attention",
      .versions = {23, 24, 25},
      .operands = {{.name = "query", .domain = score_factors},
                   {.name = "key", .domain = score_factors},
                   {.name = "value", .own_types = types::ieee | types::bfloat},
                   typed_parameter("mask", types::all, Arity::optional),
                   {.name = "past_key", .arity = Arity::optional, .domain = score_factors},
                   {.name = "past_value",
                    .arity = Arity::optional,
                    .own_types = types::ieee | types::bfloat},
                   typed_parameter("nonpad_kv_seqlen", {DType::int64}, Arity::optional, 24)},
      .attributes = {{"is_causal", 0},
                     {"kv_num_heads"},
                     {.name = "left_window_size", .initial = -1, .since = 25},
                     {"q_num_heads"},
                     {"qk_matmul_output_mode", 0},
                     {.name = "right_window_size", .initial = -1, .since = 25},
                     {"scale"},
                     {"softcap", 0.0F},
                     {"softmax_precision"}},
      .types = floats_with_bfloat_from(23),
      .infer = infer_attention,
      .features = attention_features(),
      .terms = attention_terms}},
});

}  // namespace

int64_t Attention::visible_keys(int64_t position, std::optional<int64_t> unpadded) const {
  const int64_t present = std::min(mask_length, unpadded.value_or(total()));
  const int64_t before_queries = unpadded ? *unpadded - query.length : past;
  return causal ? std::clamp<int64_t>(before_queries + position + 1, 0, present) : present;
}

bool Attention::is_in_window(int64_t position, int64_t key_index,
                             std::optional<int64_t> unpadded) const {
  const int64_t ahead = key_index - position - (unpadded ? *unpadded - query.length : past);
  return (left_window < 0 || -ahead <= left_window) && (right_window < 0 || ahead <= right_window);
}

Attention attention_of(const NodeView& node) {
  Attention sizes{grouped_heads_of(node)};
  sizes.past = past_length_of(node);
  sizes.scale =
      node.has("scale") ? node.real("scale") : 1 / std::sqrt(static_cast<double>(sizes.query.size));
  sizes.softcap = node.real("softcap");
  sizes.causal = flag_of(node, "is_causal");
  sizes.softmax_type = softmax_type_of(node);
  const int64_t mode = node.integer("qk_matmul_output_mode");
  node.require(0 <= mode && mode <= 3, "qk_matmul_output_mode is {}, not 0 to 3", mode);
  sizes.stage = static_cast<ScoreStage>(mode);
  sizes.mask_length = mask_length_of(node, sizes.total());
  sizes.left_window = window_size_of(node, "left_window_size");
  sizes.right_window = window_size_of(node, "right_window_size");
  return sizes;
}

}  // namespace opsweep
