#include <algorithm>

#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/shapes.h"
#include "core/ops/transformer/heads.h"

namespace opsweep {
namespace {

Knobs rotary_knobs(const Operator& /*op*/) {
  return {Knob::extent("batch", 2, {1, 3}),
          Knob::extent("heads", 3, {1, 8, 32}),
          Knob::extent("sequence", 5, {1, 17, 130}),
          Knob::extent("head_size", 8, {2, 6, 34, 64, 80, 128, 256}),
          Knob::flag("packed"),
          Knob::flag("interleaved"),
          Knob::flag("partial"),
          Knob::extent("rotated", 4, {2, 6, 32, 64}),
          Knob::choice("position_ids", {"fed", "constant", "none"}),
          Knob::extent("positions", 11, {1, 257, 4096}),
          Knob::flag("short_caches"),
          Knob::flag("constant_caches", true)};
}

int64_t even_at_least(Draft& draft, std::string_view knob, int64_t least) {
  return draft.at_least(knob, align_up(std::max(draft.number(knob), least), 2));
}

/// Short caches have fewer rows than a sample has tokens, as where several texts share a sample.
int64_t read_cache_rows(Draft& draft, int64_t tokens) {
  if (draft.flag("short_caches")) {
    Draft::require(tokens > 1);
    return tokens / 2;
  }
  return draft.at_least("positions", tokens);
}

/// The first is the caches' last row, where narrow address fields fail.
std::string add_position_ids(Draft& draft, const Heads& input, int64_t rows) {
  return draft.generated({DType::int64, {input.batch, input.length}},
                         draft.choice("position_ids") == "constant",
                         elementwise_fill([rows](int64_t i, Random& random) {
                           return i == 0 ? rows - 1 : random.integer(0, rows - 1);
                         }));
}

/// The caches hold unrelated numbers, so a device must read both, and cannot work out its own.
void build_rotary(Draft& draft) {
  const int64_t stated = draft.flag("partial") ? even_at_least(draft, "rotated", 2) : 0;
  const Heads input{draft.number("batch"), draft.number("heads"), draft.number("sequence"),
                    even_at_least(draft, "head_size", stated), draft.flag("packed")};
  const int64_t pairs = (stated > 0 ? stated : input.size) / 2;
  const bool looks_up = draft.choice("position_ids") != "none";
  const Shape shape = looks_up ? Shape{read_cache_rows(draft, input.length), pairs}
                               : Shape{input.batch, input.length, pairs};
  const auto cache = [&] {
    return draft.flag("constant_caches") ? draft.constant(shape) : draft.input(shape);
  };
  Attributes attributes{{"interleaved", draft.number("interleaved")},
                        {"rotary_embedding_dim", stated}};
  if (input.packed) {
    attributes["num_heads"] = input.count;
  }
  draft.subject({draft.input(input.shape()), cache(), cache(),
                 looks_up ? add_position_ids(draft, input, shape[0]) : ""},
                without_defaults(draft, attributes));
}

const bool registered = builders().add({{"rotary", {rotary_knobs, build_rotary}}});

}  // namespace
}  // namespace opsweep
