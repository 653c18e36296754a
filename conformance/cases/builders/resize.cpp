#include <algorithm>
#include <cmath>

#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

Knobs resize_knobs(const Operator& /*op*/) {
  const auto scale = [](const char* name, const char* initial) {
    std::vector<std::string> factors{"2", "1", "4", "3", "1.5", "0.5", "0.75", "32"};
    std::iter_swap(factors.begin(), std::ranges::find(factors, initial));
    return Knob::real(name, factors);
  };
  return shape_knobs(4, 2) +
         Knobs{scale("scale_h", "2"),
               scale("scale_w", "2"),
               Knob::flag("scale_channels"),
               Knob::choice("mode", {"nearest", "linear", "cubic"}),
               Knob::choice("coordinates",
                            {"half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel",
                             "tf_crop_and_resize", "tf_half_pixel_for_nn", "half_pixel_symmetric"}),
               Knob::choice("nearest_mode",
                            {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
               Knob::choice("roi", {"on_pixels", "overhanging", "between_pixels"}),
               Knob::flag("extrapolation_value"),
               Knob::flag("exclude_outside"),
               Knob::choice("cubic_coeff_a", {"-0.75", "-0.5"}),
               Knob::flag("antialias"),
               Knob::flag("list_axes"),
               Knob::choice("aspect", {"stretch", "not_larger", "not_smaller"}),
               Knob::flag("by_sizes"),
               Knob::flag("constant_roi", true)};
}

/// `shape` holds the listed axes.
std::string make_roi(Draft& draft, const Shape& shape) {
  const std::string& kind = draft.choice("roi");
  std::vector<double> roi(2 * shape.size(), 1);
  std::fill_n(roi.begin(), shape.size(), 0);
  for (size_t axis = shape.size() - 2; axis < shape.size(); ++axis) {
    const double pixel = 1 / static_cast<double>(std::max<int64_t>(shape[axis] - 1, 1));
    roi[axis] = kind == "between_pixels" ? pixel / 4 : kind == "overhanging" ? -pixel : pixel;
  }
  const Tensor tensor = Tensor::of_reals(DType::float32, {std::ssize(roi)}, roi);
  return draft.flag("constant_roi") ? draft.literal(tensor) : draft.known_input(tensor);
}

Attributes resize_attributes(Draft& draft) {
  const std::string& mode = draft.choice("mode");
  // The standard does not say how a blend of integers rounds.
  Draft::require(mode == "nearest" || is_float(draft.real_dtype()));
  Attributes attributes{{"mode", mode}};
  if (!draft.has_attribute("nearest_mode")) {
    return attributes;
  }
  const std::string& coordinates = draft.choice("coordinates");
  // 16-bit codes export at an opset that no longer has this mode.
  Draft::require(
      coordinates != "tf_half_pixel_for_nn" ||
      (mode == "nearest" && !(draft.type().quantised && size_of(draft.type().dtype) == 2)));
  attributes["coordinate_transformation_mode"] = coordinates;
  if (mode == "nearest") {
    attributes["nearest_mode"] = draft.choice("nearest_mode");
  } else if (mode == "cubic") {
    attributes["exclude_outside"] = draft.number("exclude_outside");
    attributes["cubic_coeff_a"] = std::stof(draft.choice("cubic_coeff_a"));
  }
  if (mode != "nearest" && draft.has_attribute("antialias")) {
    attributes["antialias"] = draft.number("antialias");
  }
  if (draft.flag("extrapolation_value")) {
    attributes["extrapolation_value"] = 1.0F;
  }
  return attributes;
}

/// For the last two axes, and perhaps the channels.
std::vector<double> read_scales(Draft& draft, size_t rank) {
  std::vector<double> scales(rank, 1);
  scales[1] = rank > 3 && draft.flag("scale_channels") ? 2 : 1;
  scales.end()[-2] = std::stod(draft.choice("scale_h"));
  scales.end()[-1] = std::stod(draft.choice("scale_w"));
  Draft::require(std::ranges::min(scales) >= 0x1p-16 && std::ranges::max(scales) <= 1 << 16);
  return scales;
}

void build_upsample(Draft& draft) {
  const Shape shape = read_shape(draft);
  const std::vector<double> scales = read_scales(draft, shape.size());
  std::vector<std::string> inputs{draft.input(shape)};
  Attributes attributes = resize_attributes(draft);
  if (draft.has_attribute("height_scale")) {
    Draft::require(scales[1] == 1);
    attributes = {{"mode", draft.choice("mode") == "linear" ? "bilinear" : draft.choice("mode")},
                  {"height_scale", static_cast<float>(scales.end()[-2])},
                  {"width_scale", static_cast<float>(scales.back())}};
  } else if (draft.has_attribute("scales")) {
    attributes["scales"] = std::vector<float>(scales.begin(), scales.end());
  } else {
    inputs.push_back(draft.literal(Tensor::of_reals(DType::float32, {std::ssize(scales)}, scales)));
  }
  draft.subject(inputs, without_defaults(draft, attributes));
}

void build_resize(Draft& draft) {
  Shape shape = read_shape(draft);
  std::vector<double> scales = read_scales(draft, shape.size());
  Shape sizes;
  bool whole = true;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto leaving_one = static_cast<int64_t>(std::ceil(1 / scales[axis]));
    shape[axis] = draft.at_least(dimension_knob(axis), leaving_one);
    const double size = static_cast<double>(shape[axis]) * scales[axis];
    sizes.push_back(static_cast<int64_t>(size));
    whole = whole && size == std::floor(size);
  }
  Attributes attributes = without_defaults(draft, resize_attributes(draft));
  const std::string input = draft.input(shape);
  const bool lists_axes = draft.has_attribute("axes") && draft.flag("list_axes");
  if (lists_axes) {
    attributes["axes"] = Shape{std::ssize(shape) - 2, std::ssize(shape) - 1};
    shape.erase(shape.begin(), shape.end() - 2);
    sizes.erase(sizes.begin(), sizes.end() - 2);
    scales.erase(scales.begin(), scales.end() - 2);
  }
  const auto by_scales = [&] {
    return draft.literal(Tensor::of_reals(DType::float32, {std::ssize(scales)}, scales));
  };
  if (draft.opset() < 11) {
    // Opset 10 does not say which neighbour is nearest when shrinking.
    if (draft.choice("mode") == "nearest" && std::ranges::min(scales) < 1) {
      draft.mark_unusual();
    }
    draft.subject({input, by_scales()}, attributes);
    return;
  }
  const auto absent = [&] {
    return draft.opset() < 13 ? draft.literal(Tensor({DType::float32, {0}})) : "";
  };
  const std::string& coordinates = draft.choice("coordinates");
  const bool crops = coordinates == "tf_crop_and_resize";
  const std::string roi = crops ? make_roi(draft, shape) : absent();
  // The standard contradicts itself on the output size of a crop by scales, and on the output
  // length in these formulas when the scales give a fraction.
  const bool needs_sizes =
      crops || (!whole && (coordinates == "align_corners" || coordinates == "pytorch_half_pixel"));
  if (draft.at_least("by_sizes", needs_sizes ? 1 : 0) != 0) {
    // A kept aspect ratio gives fractional lengths too.
    if (lists_axes && (coordinates == "half_pixel" || coordinates == "asymmetric") &&
        draft.choice("aspect") != "stretch") {
      attributes["keep_aspect_ratio_policy"] = draft.choice("aspect");
    }
    draft.subject({input, roi, absent(), draft.literal(Tensor::of_list(sizes))}, attributes);
  } else {
    draft.subject({input, roi, by_scales()}, attributes);
  }
  Draft::require(draft.subject_view().output().elements() > 0);
}

const bool registered = builders().add({
    {"resize", {resize_knobs, build_resize}},
    {"upsample", {resize_knobs, build_upsample}},
});

}  // namespace
}  // namespace opsweep
