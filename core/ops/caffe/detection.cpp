#include "core/ops/caffe/detection.h"

#include <algorithm>
#include <cmath>

#include "core/ops/caffe/layer.h"

namespace opsweep::caffe {
namespace {

void require_planes(const NodeView& node, size_t input) {
  node.require(node.rank(input) == 4, "input {} has rank {}, not 4", input, node.rank(input));
}

int64_t region_count(const NodeView& node) {
  node.require(node.rank(1) >= 2 && node.input(1).elements() == 5 * node.shape(1)[0],
               "each region needs an image's number and four coordinates");
  return node.shape(1)[0];
}

Names expand_roi_pooling(const NodeView& node, Parts& parts) {
  return {parts.add("MaxRoiPool",
                    {parts.input(0), parts.reshape(parts.input(1), {region_count(node), 5})},
                    {{"pooled_shape", Integers{node.integer("pooled_h"), node.integer("pooled_w")}},
                     {"spatial_scale", static_cast<float>(node.real("spatial_scale"))}})};
}

OutputTypes infer_position_sensitive(const NodeView& node) {
  require_planes(node, 0);
  const Shape bins{node.integer("output_dim"), node.integer("group_size"),
                   node.integer("group_size")};
  node.require(element_count(bins) == node.shape(0)[1], "needs {} channels, not {}",
               element_count(bins), node.shape(0)[1]);
  return with_shape(node, {region_count(node), bins[0], bins[1], bins[2]});
}

OutputTypes infer_prior_box(const NodeView& node) {
  require_planes(node, 0);
  require_planes(node, 1);
  const size_t sizes = node.reals("min_size").size();
  const size_t larger = node.reals("max_size").size();
  const size_t variances = node.reals("variance").size();
  node.require(sizes > 0 && (larger == 0 || larger == sizes),
               "needs a min_size, and a max_size for each or for none");
  node.require(variances <= 1 || variances == 4, "needs one variance or four");
  const auto each = static_cast<int64_t>(sizes * prior_ratios(node).size() + larger);
  return with_shape(node,
                    {1, 2, element_count(Shape{node.shape(0)[2], node.shape(0)[3], each, 4})});
}

/// Unused rows hold zeros, so that the shape does not depend on the data.
OutputTypes infer_detection_output(const NodeView& node) {
  node.require(node.rank(0) >= 2 && node.rank(1) >= 2 && node.rank(2) >= 3 && node.shape(2)[1] == 2,
               "needs locations, confidences, and priors with their variances");
  const int64_t images = node.shape(0)[0];
  const int64_t priors = node.shape(2)[2] / 4;
  const int64_t classes = node.integer("num_classes");
  const int64_t boxes_each = node.integer("share_location") != 0 ? 1 : classes;
  node.require(node.input(0).elements() == element_count(Shape{images, priors, boxes_each, 4}) &&
                   node.input(1).elements() == element_count(Shape{images, priors, classes}),
               "the locations or confidences do not fit {} priors and {} classes", priors, classes);
  const int64_t kept = node.integer("keep_top_k");
  return with_shape(node,
                    {1, 1, element_count(Shape{images, kept > 0 ? kept : priors * classes}), 7});
}

OutputTypes infer_proposal(const NodeView& node) {
  require_planes(node, 0);
  const Shape& scores = node.shape(0);
  const int64_t anchors = std::ssize(anchor_ratios(node)) * std::ssize(anchor_scales(node));
  node.require(scores[0] == 1 && scores[1] == 2 * anchors &&
                   node.shape(1) == Shape{1, 4 * anchors, scores[2], scores[3]},
               "needs the scores and deltas of one image, for {} anchors", anchors);
  node.require(node.input(2).elements() >= 3, "needs the image's height, width and scale");
  const int64_t kept = node.integer("post_nms_topn");
  node.require(kept > 0, "post_nms_topn is not positive");
  return {with_shape(node, {kept, 5})[0], with_shape(node, {kept, 1})[0]};
}

Operand bounded(std::string name, double low, double high) {
  return {.name = std::move(name), .domain = {low, high, true}};
}

const Operand regions{"rois", OperandKind::parameter};

const bool registered =
    define("ROIPooling", {"roi_pooling_param"},
           {.operands = {{"input"}, regions},
            .attributes = {{"pooled_h"}, {"pooled_w"}, {"spatial_scale", 1.0F}},
            .effect = Effect::selects},
           expand_roi_pooling) &&
    define("PSROIPooling", {"psroi_pooling_param"},
           {.operands = {{"input"}, regions},
            .attributes = {{"output_dim"}, {"group_size"}, {"spatial_scale", 1.0F}},
            .infer = infer_position_sensitive}) &&
    define("PriorBox", {"prior_box_param"},
           {.operands = {{"input"}, {"image"}},
            .attributes = {{"min_size", Reals()},
                           {"max_size", Reals()},
                           {"aspect_ratio", Reals()},
                           {"flip", 1},
                           {"clip", 0},
                           {"variance", Reals()},
                           {"img_size", 0},
                           {"img_h", 0},
                           {"img_w", 0},
                           {"step", 0.0F},
                           {"step_h", 0.0F},
                           {"step_w", 0.0F},
                           {"offset", 0.5F}},
            .infer = infer_prior_box,
            .effect = Effect::constant,
            .reads_only_shapes = true}) &&
    define("DetectionOutput", {"detection_output_param"},
           {.operands = {bounded("locations", -2, 2),
                         bounded("confidences", 0, 1),
                         {"priors", OperandKind::parameter}},
            .attributes = {{"num_classes"},
                           {"share_location", 1},
                           {"background_label_id", 0},
                           {"nms_threshold", 0.3F},
                           {"top_k", -1},
                           {"eta", 1.0F},
                           {"code_type", "CORNER", {"CORNER", "CENTER_SIZE", "CORNER_SIZE"}},
                           {"variance_encoded_in_target", 0},
                           {"keep_top_k", -1},
                           {"confidence_threshold", -INFINITY}},
            .infer = infer_detection_output}) &&
    define("Proposal", {"proposal_param"},
           {.operands = {bounded("scores", 0, 1),
                         bounded("deltas", -1, 1),
                         {"image", OperandKind::parameter}},
            .attributes = {{"feat_stride", 16},
                           {"base_size", 16},
                           {"min_size", 16},
                           {"ratio", Reals()},
                           {"scale", Reals()},
                           {"pre_nms_topn", 6000},
                           {"post_nms_topn", 300},
                           {"nms_thresh", 0.7F}},
            .infer = infer_proposal});

}  // namespace

std::vector<double> prior_ratios(const NodeView& node) {
  std::vector<double> ratios{1};
  for (const double ratio : node.reals("aspect_ratio")) {
    node.require(ratio > 0, "has the aspect ratio {}", ratio);
    if (std::ranges::none_of(ratios,
                             [&](double known) { return std::abs(known - ratio) < 1e-6; })) {
      ratios.push_back(ratio);
      if (node.integer("flip") != 0) {
        ratios.push_back(1 / ratio);
      }
    }
  }
  return ratios;
}

Reals anchor_ratios(const NodeView& node) {
  return node.reals("ratio").empty() ? Reals{0.5, 1, 2} : node.reals("ratio");
}

Reals anchor_scales(const NodeView& node) {
  return node.reals("scale").empty() ? Reals{8, 16, 32} : node.reals("scale");
}

}  // namespace opsweep::caffe
