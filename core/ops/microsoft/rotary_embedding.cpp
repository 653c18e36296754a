#include "core/ops/microsoft/heads.h"

namespace opsweep::microsoft {
namespace {

/// The input as [batch, token, head, channel].
Shape rotated_tokens(const NodeView& node) {
  const Shape& shape = node.shape(0);
  node.require(shape.size() == 3 || shape.size() == 4, "the input has rank {}, not 3 or 4",
               shape.size());
  if (shape.size() == 4) {
    return {shape[0], shape[2], shape[1], shape[3]};
  }
  int64_t heads = node.integer("num_heads");
  if (heads == 0) {
    require_rank(node, 2, 2);
    heads = head_size_of(node, shape[2], 2 * node.shape(2)[1]);
  }
  return {shape[0], shape[1], heads, head_size_of(node, shape[2], heads)};
}

/// Whether position_ids holds only the position of the first token.
bool counts_on(const NodeView& node) { return node.rank(1) < 2; }

OutputTypes infer_rotary(const NodeView& node) {
  refuse_features(node, {"scale", "is_packed_batching"});
  const Shape tokens = rotated_tokens(node);
  require_angle_tables(node, 2, tokens[3]);
  const int64_t stated = node.integer("rotary_embedding_dim");
  const int64_t turned = stated != 0 ? stated : tokens[3];
  node.require(2 * node.shape(2)[1] == turned, "turns {} channels, but cos_cache is for {}", turned,
               2 * node.shape(2)[1]);
  if (counts_on(node)) {
    require_one_value(node, 1);
  } else {
    require_shape(node, 1, {tokens[0], tokens[1]});
  }
  require_values(node, 1, 0, node.shape(2)[0] - (counts_on(node) ? tokens[1] : 1));
  return like_input(node);
}

Names expand_rotary(const NodeView& node, Parts& parts) {
  const Shape shape = rotated_tokens(node);
  const bool by_heads = node.rank(0) == 4;
  const std::string tokens =
      by_heads ? swap_heads(parts, parts.input(0)) : parts.reshape(parts.input(0), shape);
  const std::string positions = counts_on(node)
                                    ? plus(parts, counting(parts, {1, shape[1]}), parts.input(1))
                                    : parts.input(1);
  const std::string turned = add_rotation(parts, tokens, positions, parts.input(2), parts.input(3),
                                          flag_of(node, "interleaved"));
  return {by_heads ? swap_heads(parts, turned) : parts.reshape(turned, node.shape(0))};
}

const bool registered = define("RotaryEmbedding",
                               {.operands = {{"input"},
                                             typed_parameter("position_ids", {DType::int64}),
                                             {.name = "cos_cache", .domain = {-1, 1, true}},
                                             {.name = "sin_cache", .domain = {-1, 1, true}}},
                                .attributes = {{"interleaved", 0},
                                               {"num_heads", 0},
                                               {"rotary_embedding_dim", 0},
                                               {"scale", 1.0F},
                                               {"is_packed_batching", 0}},
                                .infer = infer_rotary},
                               expand_rotary);

}  // namespace
}  // namespace opsweep::microsoft
