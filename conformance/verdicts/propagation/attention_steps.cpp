#include "conformance/verdicts/propagation/attention_steps.h"

#include <cmath>

#include "core/ops/transformer/attention.h"

namespace opsweep {
namespace {

/// As [batch, heads, length, size], after any past.
std::string unpacked_heads(Parts& parts, size_t input, const Heads& heads,
                           const std::string& past = "") {
  std::string name = parts.input(input);
  if (heads.packed) {
    name = parts.transpose(
        parts.reshape(name, {heads.batch, heads.length, heads.count, heads.size}), {0, 2, 1, 3});
  }
  return past.empty() ? name : parts.add("Concat", {past, name}, {{"axis", 2}});
}

/// Each key or value head, once for each query head that shares it.
std::string for_each_query_head(Parts& parts, const std::string& name, const Attention& sizes) {
  std::vector<int64_t> heads(sizes.query.count);
  for (int64_t head = 0; head < sizes.query.count; ++head) {
    heads[head] = sizes.kv_head(head);
  }
  return parts.add("Gather", {name, parts.list(heads)}, {{"axis", 1}});
}

/// −∞ for each key that a query does not see, whatever the mask's values, and 0 for the others.
Tensor hidden_keys(const NodeView& node, const Attention& sizes) {
  using attention_input::nonpad_kv_seqlen;
  Tensor bias({DType::float64, {sizes.query.batch, 1, sizes.query.length, sizes.total()}});
  for (int64_t row = 0; row < sizes.query.batch * sizes.query.length; ++row) {
    std::optional<int64_t> unpadded;
    if (node.has_input(nonpad_kv_seqlen)) {
      unpadded = node.data(nonpad_kv_seqlen).integer(row / sizes.query.length);
    }
    const int64_t position = row % sizes.query.length;
    const int64_t visible = std::min(sizes.visible_keys(position, unpadded), sizes.mask_length);
    for (int64_t key = 0; key < sizes.total(); ++key) {
      if (key >= visible || !sizes.is_in_window(position, key, unpadded)) {
        bias.set_real(row * sizes.total() + key, -HUGE_VAL);
      }
    }
  }
  return bias;
}

std::string masked_scores(const NodeView& node, const Attention& sizes, Parts& parts,
                          const std::string& scores) {
  using attention_input::mask;
  std::string bias = parts.constant(hidden_keys(node, sizes));
  if (node.has_input(mask)) {
    std::string given = parts.input(mask);
    if (node.input(mask).dtype == DType::boolean) {
      given = parts.add("Log", {given});
    }
    if (const int64_t missing = sizes.total() - sizes.mask_length; missing > 0) {
      given = parts.add("Pad", {given, parts.list({0, missing}), "", parts.list({-1})});
    }
    bias = parts.add("Add", {bias, given});
  }
  return parts.add("Add", {scores, bias});
}

}  // namespace

std::vector<std::string> attention_steps(const NodeView& node, Parts& parts) {
  using namespace attention_input;
  const Attention sizes = attention_of(node);
  const std::string keys = unpacked_heads(parts, key, sizes.key, parts.input(past_key));
  const std::string values = unpacked_heads(parts, value, sizes.value, parts.input(past_value));
  const std::string products =
      parts.add("MatMul", {unpacked_heads(parts, query, sizes.query),
                           parts.transpose(for_each_query_head(parts, keys, sizes), {0, 1, 3, 2})});

  // In the order of ScoreStage.
  std::vector<std::string> stages(2, parts.add("Mul", {products, parts.scalar(sizes.scale)}));
  if (sizes.softcap != 0) {
    const std::string cap = parts.scalar(sizes.softcap);
    stages[1] = parts.add("Mul", {parts.add("Tanh", {parts.add("Div", {stages[0], cap})}), cap});
  }
  stages.push_back(masked_scores(node, sizes, parts, stages[1]));
  stages.push_back(parts.add("Softmax", {stages[2]}));

  const std::string blend =
      parts.add("MatMul", {stages[3], for_each_query_head(parts, values, sizes)});
  return {sizes.query.packed ? parts.transpose(blend, {0, 2, 1, 3}) : blend, keys, values,
          stages.at(static_cast<size_t>(sizes.stage))};
}

}  // namespace opsweep
