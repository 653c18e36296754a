#include "core/ops/transformer/linear_attention.h"

#include <cmath>

#include "core/ops/operands.h"

namespace opsweep {
namespace {

/// The last dimension of a gate, which must be there just if the rule uses it.
std::optional<int64_t> gate_width(const NodeView& node, size_t i, bool used, int64_t narrow,
                                  int64_t wide) {
  const std::string& name = node.op().operand(i).name;
  node.require(node.has_input(i) == used, "the rule '{}' {} input '{}'", node.text("update_rule"),
               used ? "needs its" : "takes no", name);
  if (!used) {
    return std::nullopt;
  }
  const Shape one{node.shape(0)[0], node.shape(0)[1], narrow};
  const Shape other{one[0], one[1], wide};
  node.require(node.shape(i) == one || node.shape(i) == other, "input '{}' is {}, not {} or {}",
               name, to_string(node.shape(i)), to_string(one), to_string(other));
  return node.shape(i)[2];
}

OutputTypes infer_linear_attention(const NodeView& node) {
  using namespace linear_attention_input;
  const LinearAttention sizes = linear_attention_of(node);
  require_shape(node, past_state, sizes.state().shape());
  const DType state_type = node.input(node.has_input(past_state) ? past_state : query).real_dtype();
  Shape states = sizes.state().shape();
  OutputTypes outputs{{node.input(query).real_dtype(), sizes.results().shape()},
                      {state_type, states}};
  if (node.opset() >= 29) {
    states.insert(states.begin() + 1, sizes.key.length);
    outputs.push_back({state_type, states});
  }
  return outputs;
}

/// An output sums a column of the state. A step also decays that column, reads it and adds to it,
/// once for the whole group.
int64_t linear_attention_terms(const NodeView& node) {
  const LinearAttention sizes = linear_attention_of(node);
  const int64_t passes = 1 + (sizes.decay ? 1 : 0) + (sizes.beta ? 1 : 0);
  return sizes.key.size + ceil_div(passes * sizes.key.size, sizes.group());
}

constexpr TypeSet state_types{DType::float32, DType::float16, DType::bfloat16};

const bool registered = operators().add({
    {"LinearAttention",
     {.family = "linear_attention",
      .versions = {27, 29},
      .operands = {{"query"},
                   {"key"},
                   {"value"},
                   {.name = "past_state", .arity = Arity::optional, .own_types = state_types},
                   {.name = "decay", .arity = Arity::optional, .domain = {-0.5, 0, true}},
                   {.name = "beta", .arity = Arity::optional, .domain = {0, 1, true}}},
      .attributes = {{"chunk_size", 64},
                     {"kv_num_heads"},
                     {"q_num_heads"},
                     {"scale", 0.0F},
                     {"update_rule", "gated_delta", {"gated_delta", "linear", "gated", "delta"}},
                     {.name = "v_num_heads", .initial = 0, .since = 29}},
      .types = {{state_types}},
      .infer = infer_linear_attention,
      .features = grouped_head_features(),
      .terms = linear_attention_terms}},
});

}  // namespace

LinearAttention linear_attention_of(const NodeView& node) {
  using namespace linear_attention_input;
  node.require(node.rank(query) == 3, "the query has rank {}, not 3", node.rank(query));
  LinearAttention sizes{grouped_heads_of(node)};
  const Heads& keys = sizes.key;
  node.require(keys.length == sizes.query.length, "has {} keys for {} queries", keys.length,
               sizes.query.length);
  const double stated = node.real("scale");
  sizes.scale = stated != 0 ? stated : 1 / std::sqrt(static_cast<double>(keys.size));
  sizes.chunk_size = node.integer("chunk_size");
  const int64_t states = sizes.value.count;
  const std::string& rule = node.text("update_rule");
  const bool decays = rule == "gated" || rule == "gated_delta";
  const bool corrects = rule == "delta" || rule == "gated_delta";
  if (const auto width = gate_width(node, decay, decays, states, states * keys.size)) {
    sizes.decay = Heads{keys.batch, states, keys.length, *width / states, true};
  }
  if (const auto width = gate_width(node, beta, corrects, 1, states)) {
    sizes.beta = Heads{keys.batch, *width, keys.length, 1, true};
  }
  return sizes;
}

}  // namespace opsweep
