#include <algorithm>
#include <array>

#include "conformance/cases/builders/settings.h"
#include "core/ops/vendor_layer.h"

namespace opsweep {
namespace {

const Knob spatial_scale = Knob::choice("spatial_scale", {"1", "0.5", "0.0625"});
const Knobs region_knobs = image_knobs() + Knobs{Knob::extent("regions", 3, {1, 9})};

Names with_regions(Draft& draft, const Shape& shape) {
  const double extent =
      static_cast<double>(std::max(shape[2], shape[3])) / std::stod(draft.choice("spatial_scale"));
  return {draft.input(shape), boxes_input(draft, draft.number("regions"), extent, shape[0])};
}

Names position_sensitive_inputs(Draft& draft) {
  const int64_t side = draft.number("group_size");
  return with_regions(
      draft, {draft.number("batch"), element_count(Shape{draft.number("output_dim"), side, side}),
              draft.number("height"), draft.number("width")});
}

Names prior_box_inputs(Draft& draft) {
  const Shape map = read_image(draft);
  return {draft.input(map), draft.input({map[0], 1, 4 * map[2] + 1, 4 * map[3]})};
}

/// Boxes that often overlap, and then their variances.
Tensor priors_of(const TensorType& type, Random& random) {
  Tensor priors(type);
  const int64_t half = priors.size() / 2;
  for (int64_t i = 0; i < half; ++i) {
    priors.set_real(i, i % 4 < 2 ? random.real(0.1, 0.4) : random.real(0.5, 0.9));
    priors.set_real(half + i, i % 4 < 2 ? 0.1 : 0.2);
  }
  return priors;
}

Names detection_inputs(Draft& draft) {
  const int64_t images = draft.number("batch");
  const int64_t priors = draft.number("priors");
  const int64_t classes = draft.number("num_classes");
  return {draft.input({images, element_count(
                                   Shape{priors, draft.flag("share_location") ? 1 : classes, 4})}),
          draft.input({images, element_count(Shape{priors, classes})}),
          draft.generated({draft.real_dtype(), {1, 2, 4 * priors}}, false, priors_of)};
}

const Knobs proposal_settings{Knob::choice("ratio", {"none", "1", "0.4:2.5"}),
                              Knob::choice("scale", {"1:2", "none"}),
                              Knob::choice("feat_stride", {"16", "8"}),
                              Knob::choice("min_size", {"16", "2"}),
                              Knob::choice("pre_nms_topn", {"6000", "20"}),
                              Knob::number("post_nms_topn", 8, 1, 1000, {1, 50}),
                              Knob::choice("nms_thresh", {"0.7", "0.3"})};

void build_proposal(Draft& draft) {
  const int64_t anchors =
      std::array{3, 1, 2}.at(draft.number("ratio")) * (2 + draft.number("scale"));
  const int64_t height = draft.number("height");
  const int64_t width = draft.number("width");
  const double stride = std::stod(draft.choice("feat_stride"));
  const Tensor image = Tensor::of_reals(
      draft.real_dtype(), {1, 3},
      {static_cast<double>(height) * stride, static_cast<double>(width) * stride, 1});
  draft.subject({draft.input({1, 2 * anchors, height, width}),
                 draft.input({1, 4 * anchors, height, width}), draft.known_input(image)},
                read_settings(draft, proposal_settings), draft.flag("scores") ? 2 : 1);
}

const bool registered = builders().add({
    {"caffe.ROIPooling",
     with_settings(
         region_knobs,
         {Knob::extent("pooled_h", 2, {1, 7}), Knob::extent("pooled_w", 3, {1, 7}), spatial_scale},
         [](Draft& draft) { return with_regions(draft, read_image(draft)); })},
    {"caffe.PSROIPooling", with_settings(region_knobs,
                                         {Knob::extent("output_dim", 2, {1, 5}),
                                          Knob::extent("group_size", 2, {1, 3, 7}), spatial_scale},
                                         position_sensitive_inputs)},
    {"caffe.PriorBox",
     with_settings(
         image_knobs(),
         {Knob::choice("min_size", {"6", "4:9"}), Knob::choice("max_size", {"none", "12"}),
          Knob::choice("aspect_ratio", {"2", "none", "2:3", "1:2:2"}), Knob::flag("flip", true),
          Knob::flag("clip"), Knob::choice("variance", {"0.1:0.1:0.2:0.2", "none", "0.3"}),
          Knob::choice("step", {"none", "3"}), Knob::choice("offset", {"0.5", "0"})},
         prior_box_inputs)},
    {"caffe.DetectionOutput",
     with_settings(
         {Knob::extent("batch", 1, {2}), Knob::extent("priors", 12, {1, 70})},
         {Knob::extent("num_classes", 3, {2, 6}), Knob::flag("share_location", true),
          Knob::choice("background_label_id", {"0", "1", "-1"}),
          Knob::choice("code_type", {"CENTER_SIZE", "CORNER", "CORNER_SIZE"}),
          Knob::flag("variance_encoded_in_target"), Knob::choice("nms_threshold", {"0.45", "0.7"}),
          Knob::choice("eta", {"1", "0.9"}), Knob::choice("top_k", {"-1", "4"}),
          Knob::choice("keep_top_k", {"8", "2", "-1"}),
          Knob::choice("confidence_threshold", {"0.3", "none"})},
         detection_inputs)},
    {"caffe.Proposal",
     {[](auto&) {
        return Knobs{Knob::extent("height", 4, {1, 7}), Knob::extent("width", 5, {1, 9}),
                     Knob::flag("scores")} +
               proposal_settings;
      },
      build_proposal}},
});

}  // namespace
}  // namespace opsweep
