#include "core/ops/transformer/rotary.h"

#include "core/ops/operands.h"

namespace opsweep {
namespace {

OutputTypes infer_rotary(const NodeView& node) {
  using namespace rotary_input;
  const Rotary rotary = rotary_of(node);
  const int64_t samples = rotary.shares_positions ? 1 : rotary.input.batch;
  if (node.has_input(position_ids)) {
    node.require(node.rank(cos_cache) == 2, "with position_ids, cos_cache has rank 2, not {}",
                 node.rank(cos_cache));
    require_shape(node, position_ids, {samples, rotary.input.length});
    require_shape(node, cos_cache, {node.shape(cos_cache)[0], rotary.pairs});
  } else {
    require_shape(node, cos_cache, {samples, rotary.input.length, rotary.pairs});
  }
  require_shape(node, sin_cache, node.shape(cos_cache));
  require_type_of(node, cos_cache, x);
  require_type_of(node, sin_cache, x);
  return like_input(node);
}

FeatureValue cached_positions(const NodeView& node) {
  return node.has_input(rotary_input::position_ids)
             ? FeatureValue(node.shape(rotary_input::cos_cache)[0])
             : FeatureValue();
}

const bool registered = operators().add({
    {"RotaryEmbedding",
     {.family = "rotary",
      .versions = {23},
      .operands = {{"input"},
                   float_parameter("cos_cache", {-1, 1}),
                   float_parameter("sin_cache", {-1, 1}),
                   typed_parameter("position_ids", {DType::int64}, Arity::optional)},
      .attributes = {{"interleaved", 0}, {"num_heads"}, {"rotary_embedding_dim", 0}},
      .types = {{{DType::float32, DType::float16, DType::bfloat16}}},
      .infer = infer_rotary,
      .features =
          {{"batch", "number of samples", [](auto& n) { return rotary_of(n).input.batch; }, 1},
           {"heads", "number of heads", [](auto& n) { return rotary_of(n).input.count; }, 1},
           {"sequence", "number of tokens", [](auto& n) { return rotary_of(n).input.length; }, 1},
           {"head_size", "elements of one head", [](auto& n) { return rotary_of(n).input.size; },
            2},
           {"rotated", "how many of those it turns", [](auto& n) { return 2 * rotary_of(n).pairs; },
            2},
           {"positions", "rows of the caches that position_ids choose from", cached_positions, 1}},
      .terms = [](auto&) { return int64_t{2}; }}},
});

}  // namespace

Rotary rotary_of(const NodeView& node) {
  using namespace rotary_input;
  const Heads input = heads_of(node, x, "num_heads");
  const int64_t stated = node.integer("rotary_embedding_dim");
  const int64_t rotated = stated == 0 ? input.size : stated;
  node.require(0 <= rotated && rotated <= input.size && rotated % 2 == 0,
               "cannot turn {} elements of a head of {} in pairs", rotated, input.size);
  const Shape& tokens = node.shape(node.has_input(position_ids) ? position_ids : cos_cache);
  return {input, rotated / 2, flag_of(node, "interleaved"), !tokens.empty() && tokens[0] == 1};
}

}  // namespace opsweep
