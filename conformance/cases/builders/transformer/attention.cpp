#include "core/ops/transformer/attention.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/shapes.h"
#include "conformance/cases/builders/transformer/grouped_heads.h"
#include "core/float_format.h"
#include "core/formats/onnx_types.h"

namespace opsweep {
namespace {

Knobs attention_knobs(const Operator& /*op*/) {
  return grouped_head_knobs() +
         Knobs{Knob::flag("packed"), Knob::flag("is_causal"), Knob::flag("self_attention"),
               Knob::extent("kv_sequence", 5, {1, 17, 77, 257}),
               // "first" starts a cache, with no past. "padded" has nonpad_kv_seqlen.
               Knob::choice("cache", {"none", "past", "first", "padded"}),
               Knob::extent("past", 4, {1, 31, 255, 1023}),
               // "bias" hides no key. "infinite" and "lowest" say what hides one.
               Knob::choice("mask", {"none", "bool", "bias", "infinite", "lowest"}),
               Knob::choice("mask_axes", {"queries", "heads", "batch", "all", "keys"}),
               Knob::flag("constant_mask"), Knob::flag("short_mask"), Knob::flag("masked_row"),
               Knob::real("scale", {"default", "0.125", "1"}),
               Knob::real("softcap", {"default", "2", "50"}),
               Knob::choice("scores", {"none", "scaled", "capped", "masked", "softmax"}),
               Knob::choice("softmax_precision",
                            {"default", "float32", "float16", "bfloat16", "float64"})};
}

Attention read_attention(Draft& draft) {
  Attention sizes{read_grouped_heads(draft, draft.flag("packed"))};
  if (!draft.flag("self_attention")) {
    sizes.key.length = sizes.value.length = draft.number("kv_sequence");
  }
  sizes.causal = draft.flag("is_causal");
  sizes.past = draft.choice("cache") == "past" ? draft.number("past") : 0;
  sizes.mask_length = sizes.total();
  if (draft.choice("mask") != "none" && draft.opset() >= 24 && draft.flag("short_mask")) {
    // The text would let a mask of one key either broadcast or be padded.
    sizes.mask_length -= ceil_div(sizes.total(), 4);
    Draft::require(sizes.mask_length > 1);
  }
  return sizes;
}

Shape mask_shape(const std::string& axes, const Heads& whole) {
  if (axes == "queries") {
    return {whole.length, whole.size};
  }
  if (axes == "heads") {
    return {whole.count, whole.length, whole.size};
  }
  return {whole.batch, axes == "all" ? whole.count : 1, axes == "keys" ? 1 : whole.length,
          whole.size};
}

/// Every query keeps a key, but with `masked_row` those of the mask's last row.
std::string add_mask(Draft& draft, const Attention& sizes) {
  const std::string& kind = draft.choice("mask");
  if (kind == "none") {
    return "";
  }
  const DType real = draft.real_dtype();
  const TensorType type{kind == "bool" ? DType::boolean : real,
                        mask_shape(draft.choice("mask_axes"), sizes.mask())};
  const double hiding = kind == "bool"     ? 0
                        : kind == "lowest" ? -format_of(real).largest()
                                           : -HUGE_VAL;
  const int64_t length = sizes.mask_length;
  const bool empties_row = (kind == "bool" || kind == "infinite") && draft.flag("masked_row");
  const int64_t emptied_from = type.elements() - (empties_row ? length : 0);
  // The first key is the only one that neither causality nor padding can hide.
  const bool keeps_first = sizes.causal || draft.choice("cache") == "padded";
  const auto entry = [=](int64_t i, Random& random) {
    const int64_t kept = keeps_first ? 0 : (i / length + 1) % length;
    if (i >= emptied_from || (kind != "bias" && i % length != kept && random.chance(0.4))) {
      return hiding;
    }
    return kind == "bool" ? 1 : random.real(-2, 2);
  };
  return draft.generated(type, draft.flag("constant_mask"), elementwise_fill(entry));
}

/// The first sample has padding if there is room for any. With `masked_row` and no mask, the last
/// has too few keys for its first query to see one.
std::string add_unpadded_lengths(Draft& draft, const Attention& sizes) {
  const int64_t least = sizes.causal ? sizes.query.length : 1;
  const int64_t most = sizes.mask_length;
  Draft::require(least <= most);
  const bool starves = draft.choice("mask") == "none" && draft.flag("masked_row");
  const int64_t starved = starves ? sizes.query.batch - 1 : -1;
  const auto length = [=](int64_t sample, Random& random) {
    if (sample == starved) {
      return least - 1;
    }
    return sample == 0 ? std::max(least, most - ceil_div(most, 5)) : random.integer(least, most);
  };
  return draft.generated({DType::int64, {sizes.query.batch}}, false, elementwise_fill(length));
}

/// Scores of one deviation would weigh many keys alike and average their values away, while very
/// wide ones would leave all but one key unseen. The largest of n scores grows as √log n, and so
/// does this deviation. That of a product of two uniform factors is a third of their reach squared.
Domain factor_domain(const Attention& sizes) {
  const auto bits = static_cast<double>(std::bit_width(static_cast<uint64_t>(sizes.total())));
  const double deviation = 0.9 * std::sqrt(bits);
  const double gain = std::abs(sizes.scale) * std::sqrt(static_cast<double>(sizes.key.size));
  const double reach = std::sqrt(3 * deviation / (gain > 0 ? gain : 1));
  return {-reach, reach};
}

Attributes attention_attributes(Draft& draft, const Attention& sizes) {
  Attributes attributes = sizes.query.packed ? head_counts(sizes) : Attributes();
  attributes["is_causal"] = draft.number("is_causal");
  attributes["qk_matmul_output_mode"] = std::max<int64_t>(draft.number("scores") - 1, 0);
  attributes["softcap"] = 0.0F;
  read_factor(draft, "scale", attributes);
  read_factor(draft, "softcap", attributes);
  if (const auto type = parse_dtype(draft.choice("softmax_precision"))) {
    attributes["softmax_precision"] = int64_t{onnx_type(*type)};
  }
  return without_defaults(draft, attributes);
}

void build_attention(Draft& draft) {
  const Attention sizes = read_attention(draft);
  const std::string& cache = draft.choice("cache");
  const std::vector<std::string> inputs{
      draft.input(sizes.query.shape()),
      draft.input(sizes.key.shape()),
      draft.input(sizes.value.shape()),
      add_mask(draft, sizes),
      cache == "past" ? draft.input(sizes.past_key().shape()) : "",
      cache == "past" ? draft.input(sizes.past_value().shape()) : "",
      cache == "padded" ? add_unpadded_lengths(draft, sizes) : ""};
  draft.subject(inputs, attention_attributes(draft, sizes), 4);
  if (draft.choice("scores") == "none") {
    draft.omit_output(attention_output::scores);
  }
  if (cache == "none" || cache == "padded") {
    draft.omit_output(attention_output::present_value);
    draft.omit_output(attention_output::present_key);
  }
  const Domain factors = factor_domain(attention_of(draft.subject_view()));
  for (const size_t i : {attention_input::query, attention_input::key, attention_input::past_key}) {
    if (!inputs[i].empty()) {
      draft.set_domain(inputs[i], factors);
    }
  }
}

const bool registered = builders().add({{"attention", {attention_knobs, build_attention}}});

}  // namespace
}  // namespace opsweep
