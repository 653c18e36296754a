#include <cmath>

#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

Knobs image_knobs() {
  return {Knob::extent("batch", 1, {2, 3}),         Knob::extent("channels", 3, {1, 17, 33}),
          Knob::extent("height", 6, {1, 7, 12}),    Knob::extent("width", 8, {1, 9, 132}),
          Knob::extent("output_height", 3, {1, 7}), Knob::extent("output_width", 4, {1, 9, 33})};
}

Shape read_image(Draft& draft) {
  return {draft.number("batch"), draft.number("channels"), draft.number("height"),
          draft.number("width")};
}

Knobs grid_knobs(const Operator& /*op*/) {
  return image_knobs() + Knobs{Knob::choice("mode", {"linear", "nearest", "cubic"}),
                               Knob::choice("padding_mode", {"zeros", "border", "reflection"}),
                               Knob::flag("align_corners"), Knob::flag("constant_grid"),
                               Knob::number("depth", 0, 0, 1 << 16, {1, 4})};
}

/// A depth of 0 leaves that axis out.
void build_grid_sample(Draft& draft) {
  Shape image = read_image(draft);
  Shape grid{image[0], draft.number("output_height"), draft.number("output_width"), 2};
  if (draft.opset() >= 20 && draft.flag("depth")) {
    image.insert(image.begin() + 2, draft.number("depth"));
    grid.insert(grid.begin() + 1, 2);
    grid.back() = 3;
  }
  const std::string& mode = draft.choice("mode");
  const bool real = is_float(draft.real_dtype());
  // The standard does not say how a blend of integers rounds.
  Draft::require(real || mode == "nearest");
  const bool constant = draft.flag("constant_grid");
  draft.subject({draft.input(image), real ? (constant ? draft.constant(grid) : draft.input(grid))
                                     : constant ? draft.constant(grid, DType::float32)
                                                : draft.input(grid, DType::float32)},
                without_defaults(
                    draft, {{"mode", draft.opset() < 20 && mode != "nearest" ? "bi" + mode : mode},
                            {"padding_mode", draft.choice("padding_mode")},
                            {"align_corners", draft.number("align_corners")}}));
}

Knobs region_knobs(const Operator& /*op*/) {
  return image_knobs() + Knobs{Knob::extent("regions", 3, {1, 9}),
                               Knob::real("spatial_scale", {"1", "0.5", "0.0625"}),
                               Knob::flag("overhanging"),
                               Knob::choice("mode", {"avg", "max"}),
                               Knob::number("sampling_ratio", 0, 0, 64, {1, 2, 3}),
                               Knob::choice("coordinates", {"half_pixel", "output_half_pixel"})};
}

/// Rows of x1, y1, x2, y2, after the image's number if `numbered`. Corners lie on quarter pixels,
/// so no rounding changes how many points or pixels a bin has.
std::string add_regions(Draft& draft, const Shape& image, bool numbered) {
  const double scale = std::stod(draft.choice("spatial_scale"));
  int exponent = 0;
  Draft::require(std::frexp(scale, &exponent) == 0.5);  // others would round the corners
  const double unit = 0.25 / scale;
  const int64_t margin = draft.flag("overhanging") ? 10 : 0;
  const auto fill = [=](const TensorType& type, Random& random) {
    Tensor values(type);
    for (int64_t at = 0; at < values.size(); at += 4) {
      if (numbered) {
        values.set_integer(at++, random.integer(0, image[0] - 1));
      }
      for (int64_t axis = 0; axis < 2; ++axis) {
        const int64_t last = 4 * (image[3 - axis] - 1) + margin;
        const int64_t begin = random.integer(-margin, last / 2);
        values.set_real(at + axis, static_cast<double>(begin) * unit);
        values.set_real(at + axis + 2, static_cast<double>(random.integer(begin, last) + 1) * unit);
      }
    }
    return values;
  };
  return draft.generated({draft.real_dtype(), {draft.number("regions"), numbered ? 5 : 4}}, false,
                         fill);
}

void build_roi_align(Draft& draft) {
  const Shape image = read_image(draft);
  Attributes attributes{{"mode", draft.choice("mode")},
                        {"output_height", draft.number("output_height")},
                        {"output_width", draft.number("output_width")},
                        {"sampling_ratio", draft.number("sampling_ratio")},
                        {"spatial_scale", std::stof(draft.choice("spatial_scale"))}};
  if (draft.has_attribute("coordinate_transformation_mode")) {
    attributes["coordinate_transformation_mode"] = draft.choice("coordinates");
  }
  const Fill images = elementwise_fill(
      [batch = image[0]](int64_t, Random& random) { return random.integer(0, batch - 1); });
  draft.subject({draft.input(image), add_regions(draft, image, false),
                 draft.generated({DType::int64, {draft.number("regions")}}, false, images)},
                without_defaults(draft, attributes));
}

void build_roi_pool(Draft& draft) {
  const Shape image = read_image(draft);
  draft.subject(
      {draft.input(image), add_regions(draft, image, true)},
      without_defaults(draft, {{"pooled_shape",
                                Shape{draft.number("output_height"), draft.number("output_width")}},
                               {"spatial_scale", std::stof(draft.choice("spatial_scale"))}}));
}

const bool registered = builders().add({
    {"grid_sample", {grid_knobs, build_grid_sample}},
    {"roi_align", {region_knobs, build_roi_align}},
    {"roi_pool", {region_knobs, build_roi_pool}},
});

}  // namespace
}  // namespace opsweep
