#include <cmath>
#include <numeric>

#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/parameters.h"
#include "conformance/cases/builders/shapes.h"
#include "conformance/cases/builders/windows.h"

namespace opsweep {
namespace {

/// Those of a window, for an operator whose pads are always spelt out.
Knobs explicit_window_knobs() {
  Knobs knobs = window_knobs();
  *std::ranges::find(knobs, "auto_pad", &Knob::name) = Knob::choice("auto_pad", {"NOTSET"});
  return knobs;
}

DraftWindow read_window_with_outputs(Draft& draft) {
  DraftWindow window = read_window(draft);
  for (WindowAxis& axis : window.axes) {
    axis.output = (axis.input + axis.pad_begin + axis.pad_end - axis.span()) / axis.stride + 1;
  }
  return window;
}

Knobs deform_conv_knobs(const Operator& /*op*/) {
  return Knobs{Knob::extent("channels", 3, {1, 4, 17}),
               Knob::extent("filters", 4, {1, 8, 17}),
               Knob::extent("groups", 1, {2, 3}),
               Knob::number("offset_groups", 1, 1, 1 << 16, {2, 3}),
               Knob::choice("offsets", {"fractions", "zero", "whole", "halves", "far"}),
               Knob::flag("constant_offsets"),
               Knob::flag("constant_weights", true),
               Knob::flag("bias", true),
               Knob::flag("mask", true)} +
         explicit_window_knobs();
}

/// Whole offsets and halves land on the image's very edge, and far ones mostly outside it.
Fill offset_fill(const std::string& kind) {
  return elementwise_fill([kind](int64_t, Random& random) {
    const double offset = random.real(-2, 2);
    if (kind == "whole" || kind == "halves") {
      return kind == "whole" ? std::round(offset) : std::round(2 * offset) / 2;
    }
    if (kind == "far") {
      return random.chance(0.125) ? 1000 * offset : 3 * offset;
    }
    return kind == "zero" ? 0 : offset;
  });
}

/// `channels` and `filters` are those of one group. The channels are multiplied as far as the
/// offset groups need to divide them.
void build_deform_conv(Draft& draft) {
  DraftWindow window = read_window_with_outputs(draft);
  const int64_t batch = draft.number("batch");
  const int64_t groups = draft.number("groups");
  const int64_t offset_groups = draft.number("offset_groups");
  const int64_t least_channels = element_count(Shape{draft.number("channels"), groups});
  const int64_t channels =
      element_count(Shape{least_channels, offset_groups / std::gcd(least_channels, offset_groups)});
  const int64_t filters = element_count(Shape{draft.number("filters"), groups});
  const int64_t samples = element_count(window.shape({offset_groups}, &WindowAxis::kernel));
  const Shape weights = window.shape({filters, channels / groups}, &WindowAxis::kernel);
  const Shape offsets =
      window.shape({batch, samples * std::ssize(window.axes)}, &WindowAxis::output);
  window.attributes["group"] = groups;
  window.attributes["offset_group"] = offset_groups;
  if (draft.flag("spell_defaults")) {
    window.attributes["kernel_shape"] = window.shape({}, &WindowAxis::kernel);
  }
  draft.subject(
      {draft.input(window.shape({batch, channels}, &WindowAxis::input)),
       draft.flag("constant_weights") ? draft.constant(weights) : draft.input(weights),
       draft.generated({draft.real_dtype(), offsets}, draft.flag("constant_offsets"),
                       offset_fill(draft.choice("offsets"))),
       draft.flag("bias") ? draft.constant({filters}) : "",
       draft.flag("mask") ? draft.input(window.shape({batch, samples}, &WindowAxis::output)) : ""},
      without_defaults(draft, window.attributes));
}

Knobs col2im_knobs(const Operator& /*op*/) {
  return Knobs{Knob::extent("channels", 2, {1, 3, 17}), parameter_knob()} + explicit_window_knobs();
}

void build_col2im(Draft& draft) {
  draft.at_least("axes", 2);  // the fewest that the standard names
  const DraftWindow window = read_window_with_outputs(draft);
  const Shape columns{draft.number("batch"),
                      element_count(window.shape({draft.number("channels")}, &WindowAxis::kernel)),
                      element_count(window.shape({}, &WindowAxis::output))};
  draft.subject({draft.input(columns),
                 add_parameter(draft, Tensor::of_list(window.shape({}, &WindowAxis::input))),
                 add_parameter(draft, Tensor::of_list(window.shape({}, &WindowAxis::kernel)))},
                window.attributes);
}

Knobs affine_grid_knobs(const Operator& /*op*/) {
  return {Knob::extent("batch", 2, {1, 3}),     Knob::number("channels", 3, 1, 1 << 16, {1}),
          Knob::number("axes", 2, 2, 3, {3}),   Knob::extent("depth", 3, {1, 4}),
          Knob::extent("height", 4, {1, 2, 7}), Knob::extent("width", 5, {1, 2, 8, 129}),
          Knob::flag("align_corners"),          parameter_knob()};
}

void build_affine_grid(Draft& draft) {
  const int64_t axes = draft.number("axes");
  // One pixel cannot lie at both corners.
  const int64_t least = draft.flag("align_corners") ? 2 : 1;
  Shape size{draft.number("batch"), draft.number("channels"), draft.at_least("height", least),
             draft.at_least("width", least)};
  if (axes == 3) {
    size.insert(size.begin() + 2, draft.at_least("depth", least));
  }
  draft.subject(
      {draft.input({size[0], axes, axes + 1}), add_parameter(draft, Tensor::of_list(size))},
      without_defaults(draft, {{"align_corners", draft.number("align_corners")}}));
}

const bool registered = builders().add({
    {"deform_conv", {deform_conv_knobs, build_deform_conv}},
    {"col2im", {col2im_knobs, build_col2im}},
    {"affine_grid", {affine_grid_knobs, build_affine_grid}},
});

}  // namespace
}  // namespace opsweep
