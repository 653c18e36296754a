#include <cmath>

#include "core/ops/caffe/detection.h"
#include "core/ops/operands.h"
#include "models/npu/driver/lowering.h"
#include "models/npu/driver/passes.h"

namespace opsweep::npu {
namespace {

/// The firmware's instructions to decode one box, and to find the overlap of two.
constexpr int64_t decoding = 60;
constexpr int64_t overlapping = 16;

/// The worst case of suppression, where each of the shortlist meets all that are kept.
int64_t suppression(int64_t boxes, int64_t shortlist, int64_t kept) {
  const int64_t compared = shortlist < 0 ? boxes : std::min(boxes, shortlist);
  return boxes * decoding + compared * std::min(compared, kept) / 2 * overlapping;
}

void lower_detection_output(const NodeView& node, Job& job) {
  using Code = DetectionSettings::Code;
  const std::string& code = node.text("code_type");
  const int64_t kept = node.integer("keep_top_k");
  const DetectionSettings settings{
      .overlap_limit = node.real("nms_threshold"),
      .overlap_decay = node.real("eta"),
      .least_score = node.real("confidence_threshold"),
      .background = node.integer("background_label_id"),
      .most_for_class = node.integer("top_k"),
      .most_for_image = kept > 0 ? kept : -1,
      .code = code == "CORNER"        ? Code::corner
              : code == "CENTER_SIZE" ? Code::centre_size
                                      : Code::corner_size,
      .applies_variances = !flag_of(node, "variance_encoded_in_target")};
  const int64_t images = node.shape(0)[0];
  const int64_t priors = node.shape(2)[2] / 4;
  const int64_t classes = node.integer("num_classes");
  call(job,
       {Routine::detection_output,
        {{job.operand(node, 0), {images, priors, flag_of(node, "share_location") ? 1 : classes, 4}},
         {job.operand(node, 1), {images, priors, classes}},
         {job.operand(node, 2), {node.input(2).elements() / (4 * priors), 4 * priors}}},
        {{dense_result(node, job)}},
        images * classes * suppression(priors, settings.most_for_class, priors)},
       bytes_of(settings));
}

std::vector<double> anchors_of(const NodeView& node) {
  const auto side = static_cast<double>(node.integer("base_size"));
  std::vector<double> corners;
  for (const double ratio : caffe::anchor_ratios(node)) {
    const double width = std::round(std::sqrt(side * side / ratio));
    const double height = std::round(width * ratio);
    for (const double scale : caffe::anchor_scales(node)) {
      corners.insert(corners.end(),
                     {(side - width * scale) / 2, (side - height * scale) / 2,
                      (side + width * scale) / 2 - 1, (side + height * scale) / 2 - 1});
    }
  }
  return corners;
}

void lower_proposal(const NodeView& node, Job& job) {
  const ProposalSettings settings{.overlap_limit = node.real("nms_thresh"),
                                  .least_side = static_cast<double>(node.integer("min_size")),
                                  .cell_size = static_cast<double>(node.integer("feat_stride")),
                                  .most_candidates = node.integer("pre_nms_topn")};
  const Shape& map = node.shape(0);
  const int64_t anchors = map[1] / 2;
  const int64_t kept = node.output().shape[0];
  const Data scores = node.has_output(1) ? dense_result(node, job, 1) : job.temporary({}, {kept});
  call(job,
       {Routine::proposal,
        {{job.operand(node, 0), {2, anchors, map[2], map[3]}},
         {job.operand(node, 1)},
         {job.operand(node, 2)},
         {job.reals(anchors_of(node))}},
        {{dense_result(node, job), {kept, 5}}, {scores}},
        suppression(anchors * map[2] * map[3], settings.most_candidates, kept)},
       bytes_of(settings));
}

void lower_bbox_transform(const NodeView& node, Job& job) {
  BboxSettings settings{.scales_result = flag_of(node, "apply_scale")};
  std::ranges::copy(node.reals("weights"), settings.weights.begin());
  const Shape& deltas = node.shape(0);
  call(job,
       {Routine::bbox_transform,
        {{job.operand(node, 0), {deltas[0], deltas[1] / 4, 4}},
         {job.operand(node, 1)},
         {job.operand(node, 2)}},
        {{dense_result(node, job)}},
        node.input(0).elements() / 4 * decoding},
       bytes_of(settings));
}

void lower_keypoints(const NodeView& node, Job& job) {
  call(job, {Routine::heatmap_keypoint,
             {{job.operand(node, 0), node.shape(0)}, {job.operand(node, 1)}},
             {{dense_result(node, job)}},
             node.input(0).elements() + node.output().elements() / 3 * decoding});
}

/// The priors along the width (`suffix` "w", axis 3) or the height.
struct PriorAxis {
  PriorAxis(const NodeView& node, const std::string& suffix, size_t axis) {
    const int64_t own = node.integer("img_" + suffix);
    const int64_t square = node.integer("img_size");
    pixels = static_cast<double>(own > 0 ? own : square > 0 ? square : node.shape(1)[axis]);
    step = node.real("step_" + suffix) > 0 ? node.real("step_" + suffix) : node.real("step");
    step = step > 0 ? step : pixels / static_cast<double>(node.shape(0)[axis]);
    offset = node.real("offset");
  }

  double edge(int64_t cell, double reach) const {
    return ((static_cast<double>(cell) + offset) * step + reach) / pixels;
  }

  double pixels;
  double step;
  double offset;
};

/// They depend on shapes alone, so the driver tabulates them.
void lower_prior_box(const NodeView& node, Job& job) {
  const PriorAxis x(node, "w", 3);
  const PriorAxis y(node, "h", 2);
  const std::vector<float>& least = node.reals("min_size");
  const std::vector<float>& most = node.reals("max_size");
  const std::vector<double> ratios = caffe::prior_ratios(node);
  std::vector<double> table;
  for (int64_t cell = 0; cell < element_count(node.shape(0), 2, 4); ++cell) {
    const auto add_box = [&](double width, double height) {
      for (const double half : {-0.5, 0.5}) {
        table.push_back(x.edge(cell % node.shape(0)[3], half * width));
        table.push_back(y.edge(cell / node.shape(0)[3], half * height));
      }
    };
    for (size_t i = 0; i < least.size(); ++i) {
      add_box(least[i], least[i]);
      if (!most.empty()) {
        const double side = std::sqrt(static_cast<double>(least[i]) * most[i]);
        add_box(side, side);
      }
      for (const double ratio : std::span(ratios).subspan(1)) {
        add_box(least[i] * std::sqrt(ratio), least[i] / std::sqrt(ratio));
      }
    }
  }
  for (double& edge : table) {
    edge = flag_of(node, "clip") ? std::clamp(edge, 0.0, 1.0) : edge;
  }
  const std::vector<float>& variances = node.reals("variance");
  for (size_t i = 0, edges = table.size(); i < edges; ++i) {
    table.push_back(variances.empty() ? 0.1F : variances[i % variances.size()]);
  }
  copy(job, job.reals(table), reshaped(job, dense_result(node, job), {std::ssize(table)}));
}

const bool registered = lowerings().add({
    {"caffe.DetectionOutput", {.lower = lower_detection_output, .streams_parameters = true}},
    {"caffe.PriorBox", {lower_prior_box}},
    {"caffe.Proposal", {.lower = lower_proposal, .streams_parameters = true}},
    {"opsweep.BboxTransform", {.lower = lower_bbox_transform, .streams_parameters = true}},
    {"opsweep.HeatmapMaxKeypoint", {.lower = lower_keypoints, .streams_parameters = true}},
});

}  // namespace
}  // namespace opsweep::npu
