#include "core/ops/extra/extra.h"

// Two operators of Caffe2's Mask R-CNN. A box is x1, y1, x2, y2 in pixels.

namespace opsweep {
namespace {

/// Regions of one image, and four deltas for each region and class, give as many boxes.
OutputTypes infer_bbox_transform(const NodeView& node) {
  node.require(
      node.rank(0) == 2 && node.shape(0)[1] % 4 == 0 && node.shape(1) == Shape{node.shape(0)[0], 4},
      "needs four coordinates for each region, and four deltas for each class");
  node.require(node.input(2).elements() == 3, "needs the image's height, width and scale");
  node.require(node.reals("weights").size() == 4, "needs four weights");
  return like_input(node);
}

/// For each box and keypoint: x, y and the score, as [boxes, 3, keypoints].
OutputTypes infer_keypoints(const NodeView& node) {
  const Shape& maps = node.shape(0);
  node.require(node.rank(0) == 4 && maps[2] == maps[3] && maps[2] >= 2,
               "needs square heatmaps of at least 2x2");
  node.require(node.shape(1) == Shape{maps[0], 4}, "needs four coordinates for each box");
  return with_shape(node, {maps[0], 3, maps[1]});
}

const bool registered =
    define_extra("BboxTransform",
                 {.operands = {{.name = "deltas", .domain = {-2, 2, true}},
                               {"rois", OperandKind::parameter},
                               {"image", OperandKind::parameter}},
                  .attributes = {{"weights", Reals{1, 1, 1, 1}}, {"apply_scale", 1}},
                  .infer = infer_bbox_transform}) &&
    define_extra("HeatmapMaxKeypoint", {.operands = {{.name = "heatmaps", .domain = {-4, 4, true}},
                                                     {"boxes", OperandKind::parameter}},
                                        .infer = infer_keypoints});

}  // namespace
}  // namespace opsweep
