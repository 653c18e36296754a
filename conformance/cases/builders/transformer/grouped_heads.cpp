#include "conformance/cases/builders/transformer/grouped_heads.h"

namespace opsweep {

// Only with several groups of several heads does a wrong grouping show.
Knobs grouped_head_knobs() {
  return {Knob::extent("batch", 2, {1, 3}),
          Knob::extent("kv_heads", 2, {1, 3, 8, 12, 32}),
          Knob::extent("group", 2, {1, 4, 7}),
          Knob::extent("sequence", 3, {1, 2, 17, 65, 130}),
          Knob::extent("head_size", 8, {1, 3, 17, 64, 80, 128, 256}),
          Knob::flag("own_value_size"),
          Knob::extent("value_size", 5, {1, 17, 128})};
}

GroupedHeads read_grouped_heads(Draft& draft, bool packed) {
  const Heads key{draft.number("batch"), draft.number("kv_heads"), draft.number("sequence"),
                  draft.number("head_size"), packed};
  GroupedHeads heads{key, key, key};
  heads.query.count = element_count(Shape{key.count, draft.number("group")});
  if (draft.flag("own_value_size")) {
    heads.value.size = draft.number("value_size");
  }
  return heads;
}

Attributes head_counts(const GroupedHeads& heads) {
  return {{"q_num_heads", heads.query.count}, {"kv_num_heads", heads.key.count}};
}

void read_factor(Draft& draft, const std::string& name, Attributes& attributes) {
  if (const std::string& word = draft.choice(name); word != "default") {
    attributes[name] = std::stof(word);
  }
}

}  // namespace opsweep
