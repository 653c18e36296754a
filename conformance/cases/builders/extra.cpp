#include "conformance/cases/builders/settings.h"
#include "core/ops/vendor_layer.h"

namespace opsweep {
namespace {

Shape read_pixels(Draft& draft) {
  return {draft.number("batch"), draft.number("height"), draft.number("width"),
          draft.number("channels")};
}

std::string reals_input(Draft& draft, Shape shape, double low, double high) {
  return draft.generated({draft.real_dtype(), std::move(shape)}, false,
                         [=](const TensorType& type, Random& random) {
                           Tensor values(type);
                           for (int64_t i = 0; i < values.size(); ++i) {
                             values.set_real(i, random.real(low, high));
                           }
                           return values;
                         });
}

std::string indices_input(Draft& draft, Shape shape, int64_t count) {
  return draft.generated({DType::int32, std::move(shape)}, false,
                         [=](const TensorType& type, Random& random) {
                           Tensor indices(type);
                           for (int64_t i = 0; i < indices.size(); ++i) {
                             indices.set_integer(i, random.integer(0, count - 1));
                           }
                           return indices;
                         });
}

Names shuffle_input(Draft& draft) {
  Shape shape = read_shape(draft);
  shape[1] = element_count(Shape{shape[1], draft.number("group")}) + draft.number("spare_channels");
  return {draft.input(shape)};
}

Names pack_inputs(Draft& draft) {
  Names inputs(draft.number("parts"));
  for (std::string& input : inputs) {
    input = draft.input(read_shape(draft));
  }
  return inputs;
}

void build_unpack(Draft& draft) {
  Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  shape[axis.axis] = draft.at_most(dimension_knob(axis.axis), 64);
  draft.subject({draft.input(shape)}, without_defaults(draft, {{"axis", axis.attribute}}),
                shape[axis.axis]);
}

Names embedding_inputs(Draft& draft) {
  const int64_t words = draft.number("words");
  return {draft.constant({words, draft.number("size")}),
          indices_input(draft, read_shape(draft), words)};
}

Names colour_input(Draft& draft) {
  const std::string& encoding = draft.choice("encoding");
  Shape shape{draft.number("batch"), draft.number("height"), draft.number("width"),
              encoding == "rgb" ? 3 : 4};
  if (encoding == "nv21") {
    shape = {shape[0], 3 * ceil_div(shape[1], 2), align_up(shape[2], 2), 1};
  }
  return {draft.input(shape)};
}

Names projective_inputs(Draft& draft) {
  const std::map<std::string, std::vector<double>> transforms{
      {"turn", {0.875, -0.4375, 1.59375, 0.4375, 0.875, -1.15625, 0, 0}},
      {"identity", {1, 0, 0, 0, 1, 0, 0, 0}},
      {"shift", {1, 0, 2, 0, 1, -1, 0, 0}},
      {"perspective", {1.125, 0.125, -0.40625, 0.0625, 0.875, 0.34375, 0.015625, 0.03125}}};
  return {draft.input(read_pixels(draft)),
          draft.literal(Tensor::of_reals(draft.real_dtype(), {1, 8},
                                         transforms.at(draft.choice("transform"))))};
}

/// A builder for an operator whose attributes `height` and `width` are its output's.
Builder cropping(const Knobs& settings, const std::function<Names(Draft&, const Shape&)>& others) {
  return {
      [=](const Operator&) {
        return image_knobs() + settings +
               Knobs{Knob::extent("rows", 3, {1, 8}), Knob::extent("columns", 4, {1, 11}),
                     Knob::extent("boxes", 2, {1, 5})};
      },
      [=](Draft& draft) {
        const Shape shape = read_pixels(draft);
        Names inputs = others(draft, shape);
        inputs.insert(inputs.begin(), draft.input(shape));
        Attributes attributes = read_settings(draft, settings);
        attributes.insert({{"height", draft.number("rows")}, {"width", draft.number("columns")}});
        draft.subject(inputs, attributes);
      }};
}

Names crop_boxes(Draft& draft, const Shape& images) {
  const int64_t count = draft.number("boxes");
  return {reals_input(draft, {count, 4}, -0.2, 1.2), indices_input(draft, {count}, images[0])};
}

Names glimpse_offsets(Draft& draft, const Shape& images) {
  const double reach = draft.flag("normalized") ? 1 : static_cast<double>(images[1]);
  return {reals_input(draft, {images[0], 2}, draft.flag("centered") ? -reach : 0, reach)};
}

const Knobs moment_settings{Knob::choice("axes", {"2:3", "1", "0:2:3", "-1"}),
                            Knob::flag("keep_dims")};

void build_moments(Draft& draft) {
  draft.subject({draft.input(read_shape(draft))}, read_settings(draft, moment_settings), 2);
}

Names correlation_inputs(Draft& draft) {
  const int64_t least = 2 * (draft.number("max_displacement") - draft.number("pad")) +
                        std::stoi(draft.choice("kernel_size"));
  draft.at_least("height", least);
  draft.at_least("width", least);
  return {draft.input(read_image(draft)), draft.input(read_image(draft))};
}

Names bbox_inputs(Draft& draft) {
  const int64_t regions = draft.number("regions");
  const Tensor image = Tensor::of_reals(draft.real_dtype(), {1, 3},
                                        {96, 128, std::stod(draft.choice("image_scale"))});
  return {draft.input({regions, 4 * draft.number("classes")}), boxes_input(draft, regions, 128),
          draft.known_input(image)};
}

Names keypoint_inputs(Draft& draft) {
  const int64_t size = draft.at_least("size", 2);
  return {draft.input({draft.number("boxes"), draft.number("keypoints"), size, size}),
          boxes_input(draft, draft.number("boxes"), 64)};
}

const bool registered = builders().add({
    {"opsweep.Activation", unary_with_settings({Knob::choice("a", {"none", "0.5", "1.75"}),
                                                Knob::choice("b", {"none", "0.75", "2"})})},
    {"opsweep.Bucketize",
     unary_with_settings(
         {Knob::choice("boundaries", {"-1:0:0.5:2", "0", "-3:-3:1.5"}), Knob::flag("right")})},
    {"opsweep.FakeQuantize",
     unary_with_settings(
         {Knob::choice("scale", {"none", "1", "0.01"}), Knob::choice("zero_point", {"0", "100"}),
          Knob::choice("low", {"-128", "0"}), Knob::choice("high", {"127", "255"})})},
    {"opsweep.ChannelShuffle",
     with_settings(shape_knobs(4, 2) + Knobs{Knob::number("spare_channels", 0, 0, 1, {})},
                   {Knob::number("group", 2, 1, 64, {1, 3, 8})}, shuffle_input)},
    {"opsweep.Pack",
     with_settings(shape_knobs(3) + Knobs{Knob::number("parts", 2, 1, 64, {1, 3, 5})},
                   {Knob::choice("axis", {"0", "1", "3", "-1"})}, pack_inputs)},
    {"opsweep.Unpack", {[](auto&) { return shape_knobs(4, 1) + axis_knobs(0); }, build_unpack}},
    {"opsweep.Embedding", with_settings(shape_knobs(2) + Knobs{Knob::extent("words", 10, {1, 300}),
                                                               Knob::extent("size", 4, {1, 33})},
                                        {}, embedding_inputs)},
    {"opsweep.ColourConversion",
     with_settings(image_knobs(), {Knob::choice("encoding", {"nv21", "rgb", "rgba", "argb32"})},
                   colour_input)},
    {"opsweep.ImageProjectiveTransform",
     with_settings(image_knobs() + Knobs{Knob::choice(
                                       "transform", {"turn", "identity", "shift", "perspective"})},
                   {Knob::choice("interpolation", {"BILINEAR", "NEAREST"})}, projective_inputs)},
    {"opsweep.CropAndResize", cropping({Knob::choice("method", {"bilinear", "nearest"}),
                                        Knob::choice("extrapolation_value", {"0", "-2.5"})},
                                       crop_boxes)},
    {"opsweep.ExtractGlimpse",
     cropping({Knob::flag("centered", true), Knob::flag("normalized", true)}, glimpse_offsets)},
    {"opsweep.Moments", {[](auto&) { return shape_knobs(4, 1) + moment_settings; }, build_moments}},
    {"opsweep.Correlation",
     with_settings(image_knobs(),
                   {Knob::number("max_displacement", 1, 0, 4, {0, 2}),
                    Knob::choice("kernel_size", {"1", "3"}), Knob::number("pad", 0, 0, 4, {1, 2}),
                    Knob::number("stride_1", 1, 1, 4, {2}), Knob::number("stride_2", 1, 1, 4, {2})},
                   correlation_inputs)},
    {"opsweep.BboxTransform",
     with_settings({Knob::extent("regions", 3, {1, 40}), Knob::extent("classes", 2, {1, 5}),
                    Knob::choice("image_scale", {"1", "1.5"})},
                   {Knob::choice("weights", {"1:1:1:1", "10:10:5:5", "1:1:0.25:0.25"}),
                    Knob::flag("apply_scale", true)},
                   bbox_inputs)},
    {"opsweep.HeatmapMaxKeypoint",
     with_settings({Knob::extent("boxes", 2, {1, 5}), Knob::extent("keypoints", 3, {1, 17}),
                    Knob::extent("size", 5, {2, 14})},
                   {}, keypoint_inputs)},
});

}  // namespace
}  // namespace opsweep
