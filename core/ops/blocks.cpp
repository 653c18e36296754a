#include "core/ops/blocks.h"

#include "core/ops/operands.h"

namespace opsweep {
namespace {

OutputTypes infer_depth_to_space(const NodeView& node) {
  const auto [shape, order] = block_shuffle_of(node);
  const int64_t block = node.integer("blocksize");
  return with_shape(node, {shape[0], shape[order[1]], shape[4] * block, shape[5] * block});
}

OutputTypes infer_space_to_depth(const NodeView& node) {
  const Shape shape = block_shuffle_of(node).shape;
  return with_shape(
      node, {shape[0], element_count(Shape{shape[1], shape[3], shape[5]}), shape[2], shape[4]});
}

const bool registered = operators().add({
    {"DepthToSpace",
     {.family = "depth_to_space",
      .versions = {1, 11, 13, 28},
      .operands = {{"input"}},
      .attributes = {{"blocksize"}, {"mode", "DCR", {"DCR", "CRD"}, 11}},
      .types = movable_types(),
      .infer = infer_depth_to_space,
      .effect = Effect::moves}},
    {"SpaceToDepth",
     {.family = "space_to_depth",
      .versions = {1, 13, 28},
      .operands = {{"input"}},
      .attributes = {{"blocksize"}, {"mode", "DCR", {"DCR", "CRD"}, 28}},
      .types = movable_types(),
      .infer = infer_space_to_depth,
      .effect = Effect::moves}},
});

}  // namespace

BlockShuffle block_shuffle_of(const NodeView& node) {
  node.require(node.rank(0) == 4, "the input has rank {}, not 4", node.rank(0));
  const int64_t block = node.integer("blocksize");
  node.require(0 < block && block < 1 << 15, "blocksize {} is out of range", block);
  const Shape& x = node.shape(0);
  const bool channels_first = node.has("mode") && node.text("mode") == "CRD";
  if (node.node().op == "SpaceToDepth") {
    node.require(x[2] % block == 0 && x[3] % block == 0, "blocksize {} does not divide {}x{}",
                 block, x[2], x[3]);
    return {{x[0], x[1], x[2] / block, block, x[3] / block, block},
            channels_first ? Shape{0, 1, 3, 5, 2, 4} : Shape{0, 3, 5, 1, 2, 4}};
  }
  const int64_t channels = x[1] / (block * block);
  node.require(channels * block * block == x[1], "{} channels do not make blocks of {}x{}", x[1],
               block, block);
  if (channels_first) {
    return {{x[0], channels, block, block, x[2], x[3]}, {0, 1, 4, 2, 5, 3}};
  }
  return {{x[0], block, block, channels, x[2], x[3]}, {0, 3, 4, 1, 5, 2}};
}

}  // namespace opsweep
