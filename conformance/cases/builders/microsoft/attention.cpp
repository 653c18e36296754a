#include <cmath>

#include "conformance/cases/builders/microsoft/encodings.h"

namespace opsweep::microsoft {
namespace {

Knobs scoring_knobs() {
  return {Knob::extent("batch", 2, {1, 3}), Knob::extent("queries", 3, {1, 9, 33}),
          Knob::number("past", 0, 0, 1 << 20, {1, 6, 70}),
          Knob::real("scale", {"default", "0.11", "1"}),
          Knob::choice("attention_bias", {"none", "full", "one_sample", "one_head"})};
}

Knobs masking_knobs() {
  return scoring_knobs() +
         Knobs{Knob::extent("heads", 2, {1, 3, 12}),
               Knob::extent("head_size", 8, {1, 5, 32, 64}),
               Knob::number("wider_values", 0, 0, 64, {3, 8}),
               Knob::choice("mask", {"none", "lengths", "ends_and_starts", "keys", "pairs"}),
               Knob::choice("mask_filter_value", {"-10000", "-30000"}),
               Knob::flag("unidirectional"),
               Knob::flag("bias", true),
               Knob::flag("present")};
}

Attributes read_scale(Draft& draft, int64_t heads) {
  Attributes attributes{{"num_heads", heads}};
  if (draft.choice("scale") != "default") {
    attributes["scale"] = std::stof(draft.choice("scale"));
  }
  return attributes;
}

Attributes read_masking(Draft& draft) {
  Attributes attributes = read_scale(draft, draft.number("heads"));
  attributes["unidirectional"] = draft.number("unidirectional");
  if (draft.choice("mask") != "none") {
    attributes["mask_filter_value"] = std::stof(draft.choice("mask_filter_value"));
  }
  return without_defaults(draft, attributes);
}

std::string read_score_bias(Draft& draft, int64_t heads, int64_t keys) {
  const std::string& kind = draft.choice("attention_bias");
  return kind == "none"
             ? ""
             : draft.input({kind == "one_sample" ? 1 : draft.number("batch"),
                            kind == "one_head" ? 1 : heads, draft.number("queries"), keys});
}

/// Each sample keeps a key. With flags it is the first, so that every query has one to see.
std::string read_key_mask(Draft& draft, int64_t keys) {
  const std::string& kind = draft.choice("mask");
  const int64_t batch = draft.number("batch");
  if (kind == "none") {
    return "";
  }
  if (kind == "lengths") {
    return drawn(draft, {DType::int32, {batch}}, false, 1, keys);
  }
  if (kind == "ends_and_starts") {
    const int64_t latest_start = draft.flag("unidirectional")
                                     ? std::min(keys / 2, keys - draft.number("queries"))
                                     : keys / 2;
    return draft.generated(
        {DType::int32, {2 * batch}}, false, elementwise_fill([=](int64_t i, Random& random) {
          return i < batch ? random.integer(keys / 2 + 1, keys) : random.integer(0, latest_start);
        }));
  }
  const Shape shape =
      kind == "keys" ? Shape{batch, keys} : Shape{batch, draft.number("queries"), keys};
  return draft.generated({DType::int32, shape}, false,
                         elementwise_fill([=](int64_t i, Random& random) {
                           return i % keys == 0 || random.chance(0.6) ? 1 : 0;
                         }));
}

std::string floats_within(Draft& draft, const Shape& shape, bool constant, double reach) {
  return draft.generated(
      {DType::float32, shape}, constant,
      elementwise_fill([=](int64_t, Random& random) { return random.real(-reach, reach); }));
}

/// The weights are scaled so that the projections have a deviation of about 1.
void build_projecting_attention(Draft& draft) {
  const bool coded = !is_float(draft.real_dtype());
  const int64_t batch = draft.number("batch");
  const int64_t heads = draft.number("heads");
  const int64_t size = draft.number("head_size");
  const int64_t past = draft.number("past");
  const int64_t keys = past + draft.number("queries");
  const int64_t hidden = draft.number("hidden");
  const bool keeps = past > 0 || draft.flag("present");
  const int64_t width = element_count(Shape{heads, size});
  const int64_t value_width = width + (coded || keeps ? 0 : heads * draft.number("wider_values"));
  const int64_t columns = 2 * width + value_width;
  const Shape cache{2, batch, heads, past, size};
  const double shrinking = 1 / std::sqrt(static_cast<double>(hidden));
  Attributes attributes = read_masking(draft);
  if (value_width != width) {
    attributes["qkv_hidden_sizes"] = Integers{width, width, value_width};
  }
  const std::string input = draft.input({batch, draft.number("queries"), hidden});
  if (coded) {
    const DType codes = read_right_codes(draft);
    const Shape spread = draft.flag("per_column") ? Shape{columns} : Shape{};
    draft.subject(
        {input, draft.constant({hidden, columns}, codes), floats_within(draft, {columns}, true, 1),
         scales_near(draft, 1 / code_deviation),
         scales_near(draft, shrinking / code_deviation, spread), read_key_mask(draft, keys),
         zero_points_of(draft, draft.type().dtype), zero_points_of(draft, codes, spread),
         past > 0 ? floats_within(draft, cache, false, 2) : ""},
        attributes, keeps ? 2 : 1);
    return;
  }
  const std::string weights = draft.constant({hidden, columns});
  draft.subject({input, weights, draft.flag("bias") ? draft.constant({columns}) : "",
                 read_key_mask(draft, keys), past > 0 ? draft.input(cache) : "",
                 read_score_bias(draft, heads, keys)},
                attributes, keeps ? 2 : 1);
  draft.set_domain(weights, {-1.5 * shrinking, 1.5 * shrinking});
}

void build_multi_head_attention(Draft& draft) {
  const int64_t batch = draft.number("batch");
  const int64_t heads = draft.number("heads");
  const int64_t size = draft.number("head_size");
  const int64_t queries = draft.number("queries");
  const std::string& layout = draft.choice("layout");
  const bool plain = layout == "tokens";
  const bool attends_to_self = layout == "packed_qkv" || draft.flag("unidirectional");
  const int64_t fresh = attends_to_self ? queries : draft.number("keys");
  const int64_t past = plain ? draft.number("past") : 0;
  const bool keeps = past > 0 || (plain && draft.flag("present"));
  const int64_t width = element_count(Shape{heads, size});
  const int64_t value_width = width + (plain && !keeps ? heads * draft.number("wider_values") : 0);
  Names inputs{draft.input(layout == "packed_qkv" ? Shape{batch, queries, heads, 3, size}
                                                  : Shape{batch, queries, width})};
  if (plain) {
    inputs.push_back(draft.input({batch, fresh, width}));
    inputs.push_back(draft.input({batch, fresh, value_width}));
  } else if (layout == "heads") {
    inputs.push_back(draft.input({batch, heads, fresh, size}));
    inputs.push_back(draft.input({batch, heads, fresh, size}));
  } else if (layout == "packed_kv") {
    inputs.push_back(draft.input({batch, fresh, heads, 2, size}));
  }
  inputs.resize(3);
  inputs.push_back(plain && draft.flag("bias") ? draft.constant({2 * width + value_width}) : "");
  // Only Attention's schema has that form of mask.
  Draft::require(draft.choice("mask") != "ends_and_starts");
  inputs.push_back(read_key_mask(draft, past + fresh));
  inputs.push_back(read_score_bias(draft, heads, past + fresh));
  if (past > 0) {
    inputs.push_back(draft.input({batch, heads, past, size}));
    inputs.push_back(draft.input({batch, heads, past, size}));
  }
  draft.subject(inputs, read_masking(draft), keeps ? 3 : 1);
}

/// ONNX Runtime takes heads of whole eights of channels, and turns whole sixteens.
Knobs group_query_knobs(const Operator& /*op*/) {
  return scoring_knobs() + Knobs{Knob::extent("key_heads", 2, {1, 3}),
                                 Knob::extent("group", 2, {1, 4, 7}),
                                 Knob::choice("head_size", {"16", "8", "32", "64", "80", "128"}),
                                 Knob::flag("packed_qkv"),
                                 Knob::choice("cache", {"growing", "full_buffer", "roomy_buffer"}),
                                 Knob::flag("ragged"),
                                 Knob::choice("rotary", {"none", "halves", "interleaved"}),
                                 Knob::flag("partial_rotary"),
                                 Knob::flag("position_ids"),
                                 Knob::flag("causal", true),
                                 Knob::number("local_window_size", 0, 0, 1 << 20, {1, 2, 5}),
                                 Knob::real("softcap", {"0", "1.5", "30"}),
                                 Knob::choice("sink", {"none", "smooth_softmax", "head_sink"})};
}

/// The first sample has all the tokens, and in a ragged batch the others have fewer.
std::string read_last_tokens(Draft& draft, int64_t least, int64_t total) {
  const int64_t batch = draft.number("batch");
  const bool ragged = batch > 1 && least < total && draft.flag("ragged");
  return draft.generated({DType::int32, {batch}}, false,
                         elementwise_fill([=](int64_t i, Random& random) {
                           return (ragged && i > 0 ? random.integer(least, total - 1) : total) - 1;
                         }));
}

/// The two tables and the positions, which are empty if absent.
Names read_rotation(Draft& draft, int64_t size, int64_t total, Attributes& attributes) {
  if (draft.choice("rotary") == "none") {
    return Names(3);
  }
  Draft::require(size % 16 == 0);
  attributes["do_rotary"] = 1;
  attributes["rotary_interleaved"] = draft.choice("rotary") == "interleaved" ? 1 : 0;
  constexpr int64_t spare_positions = 5;
  const Shape table{total + spare_positions,
                    size > 16 && draft.flag("partial_rotary") ? 8 : size / 2};
  Names names{draft.constant(table), draft.constant(table), ""};
  if (draft.flag("position_ids")) {
    const int64_t queries = draft.number("queries");
    const bool is_first_prompt = total == queries;
    names[2] = draft.generated({DType::int64, {draft.number("batch"), queries}}, false,
                               elementwise_fill([=](int64_t i, Random& random) {
                                 return is_first_prompt ? spare_positions + i % queries
                                                        : random.integer(0, table[0] - 1);
                               }));
  }
  return names;
}

void build_group_query_attention(Draft& draft) {
  const int64_t queries = draft.number("queries");
  const int64_t past = draft.number("past");
  // The schema allows several tokens after a past only for one sample.
  const int64_t batch = past > 0 && queries > 1 ? draft.at_most("batch", 1) : draft.number("batch");
  const int64_t key_heads = draft.number("key_heads");
  const int64_t heads = element_count(Shape{key_heads, draft.number("group")});
  const int64_t size = std::stoi(draft.choice("head_size"));
  const int64_t total = past + queries;
  const std::string& cache = draft.choice("cache");
  const int64_t spare_rows = cache == "full_buffer" ? 0 : 5;
  const int64_t rows = cache == "growing" ? past : total + spare_rows;
  Attributes attributes = read_scale(draft, heads);
  attributes["kv_num_heads"] = key_heads;
  attributes["softcap"] = std::stof(draft.choice("softcap"));
  attributes["causal"] = draft.number("causal");
  if (draft.flag("causal") && draft.number("local_window_size") > 0) {
    attributes["local_window_size"] = draft.number("local_window_size");
  }
  if (draft.choice("sink") == "smooth_softmax") {
    attributes["smooth_softmax"] = 1;
  }
  const bool packed = draft.flag("packed_qkv");
  const auto tokens = [&](int64_t count) { return draft.input({batch, queries, count * size}); };
  const auto cached = [&] { return rows > 0 ? draft.input({batch, key_heads, rows, size}) : ""; };
  Names inputs{tokens(packed ? heads + 2 * key_heads : heads),
               packed ? "" : tokens(key_heads),
               packed ? "" : tokens(key_heads),
               cached(),
               cached(),
               read_last_tokens(draft, past > 0 ? queries : 1, total),
               draft.known_input(Tensor::of_integers(DType::int32, {}, {total}))};
  const Names rotation = read_rotation(draft, size, total, attributes);
  inputs.insert(inputs.end(), rotation.begin(), rotation.end());
  inputs.push_back(read_score_bias(draft, heads, total));
  inputs.push_back(draft.choice("sink") == "head_sink" ? draft.constant({heads}) : "");
  draft.subject(inputs, without_defaults(draft, attributes), 3);
}

Knobs rotary_knobs(const Operator& /*op*/) {
  return {Knob::extent("batch", 2, {1, 3}),
          Knob::extent("tokens", 3, {1, 9, 33}),
          Knob::extent("heads", 2, {1, 3}),
          Knob::extent("pairs", 4, {1, 3, 16, 17, 64}),
          Knob::number("unturned_pairs", 0, 0, 64, {1, 8}),
          Knob::flag("by_heads"),
          Knob::flag("interleaved"),
          Knob::flag("num_heads"),
          Knob::flag("first_position_only")};
}

void build_rotary(Draft& draft) {
  const int64_t batch = draft.number("batch");
  const int64_t tokens = draft.number("tokens");
  const int64_t heads = draft.number("heads");
  const int64_t pairs = draft.number("pairs");
  const int64_t size = 2 * (pairs + draft.number("unturned_pairs"));
  Attributes attributes{{"interleaved", draft.number("interleaved")}};
  if (size > 2 * pairs) {
    attributes["rotary_embedding_dim"] = 2 * pairs;
  }
  if (size > 2 * pairs || draft.flag("num_heads")) {
    attributes["num_heads"] = heads;
  }
  const Shape table{tokens + 5, pairs};
  draft.subject({draft.input(draft.flag("by_heads")
                                 ? Shape{batch, heads, tokens, size}
                                 : Shape{batch, tokens, element_count(Shape{heads, size})}),
                 draft.flag("first_position_only")
                     ? drawn(draft, {DType::int64, {1}}, false, 1, table[0] - tokens)
                     : drawn(draft, {DType::int64, {batch, tokens}}, false, 0, table[0] - 1),
                 draft.constant(table), draft.constant(table)},
                without_defaults(draft, attributes));
}

const bool registered = builders().add({
    {key_of("Attention"),
     {[](auto&) {
        return masking_knobs() + Knobs{Knob::extent("hidden", 16, {1, 7, 96}),
                                       Knob::flag("other_sign"), Knob::flag("per_column")};
      },
      build_projecting_attention}},
    {key_of("MultiHeadAttention"),
     {[](auto&) {
        return masking_knobs() +
               Knobs{Knob::extent("keys", 5, {1, 17, 130}),
                     Knob::choice("layout", {"tokens", "heads", "packed_kv", "packed_qkv"})};
      },
      build_multi_head_attention}},
    {key_of("GroupQueryAttention"), {group_query_knobs, build_group_query_attention}},
    {key_of("RotaryEmbedding"), {rotary_knobs, build_rotary}},
});

}  // namespace
}  // namespace opsweep::microsoft
