#include "core/ops/transformer/linear_attention.h"

#include <cmath>

#include "conformance/cases/builders/shapes.h"
#include "conformance/cases/builders/transformer/grouped_heads.h"

namespace opsweep {
namespace {

Knobs linear_attention_knobs(const Operator& /*op*/) {
  return grouped_head_knobs() +
         Knobs{Knob::choice("update_rule", {"gated_delta", "linear", "gated", "delta"}),
               Knob::choice("past_state", {"none", "same", "float32"}),
               Knob::flag("decay_per_element"),
               Knob::flag("shared_beta"),
               Knob::real("scale", {"default", "0.125", "1"}),
               Knob::number("chunk_size", 64, 1, 1 << 16, {1, 2, 16})};
}

std::string add_past_state(Draft& draft, const Shape& shape) {
  const std::string& kind = draft.choice("past_state");
  if (kind == "float32") {
    Draft::require(draft.real_dtype() != DType::float32);
    return draft.input(shape, DType::float32);
  }
  return kind == "same" ? draft.input(shape) : "";
}

void build_linear_attention(Draft& draft) {
  const LinearAttention sizes{read_grouped_heads(draft, true)};
  const Heads& keys = sizes.key;
  const std::string& rule = draft.choice("update_rule");
  const bool decays = rule == "gated" || rule == "gated_delta";
  const bool corrects = rule == "delta" || rule == "gated_delta";
  const Shape by_head{keys.batch, keys.length, keys.count};
  const Shape by_token{keys.batch, keys.length, 1};
  const std::vector<std::string> inputs{
      draft.input(sizes.query.shape()),
      draft.input(keys.shape()),
      draft.input(sizes.value.shape()),
      add_past_state(draft, sizes.state().shape()),
      decays ? draft.input(draft.flag("decay_per_element") ? keys.shape() : by_head) : "",
      corrects ? draft.input(draft.flag("shared_beta") ? by_token : by_head) : ""};
  Attributes attributes = head_counts(sizes);
  attributes["update_rule"] = rule;
  attributes["chunk_size"] = draft.number("chunk_size");
  attributes["scale"] = 0.0F;
  read_factor(draft, "scale", attributes);
  draft.subject(inputs, without_defaults(draft, attributes), 2);
  if (corrects) {
    // The delta rule is meant for keys of length 1, and diverges for those longer than √2.
    const double reach = std::sqrt(2 / static_cast<double>(keys.size));
    draft.set_domain(inputs[linear_attention_input::key], {-reach, reach, true});
  }
}

const bool registered =
    builders().add({{"linear_attention", {linear_attention_knobs, build_linear_attention}}});

}  // namespace
}  // namespace opsweep
