#include <algorithm>

#include "conformance/cases/builders/shapes.h"
#include "core/formats/onnx_types.h"

namespace opsweep {
namespace {

Knobs rms_norm_knobs(const Operator& /*op*/) {
  Knobs knobs = shape_knobs(3, 1) + axis_knobs(2) +
                Knobs{Knob::real("epsilon", {"1e-5", "1e-6", "0.01", "1"}),
                      Knob::choice("stash", {"float32", "float16", "bfloat16", "float64"}),
                      Knob::choice("scale_axes", {"normalised", "last", "none"}),
                      Knob::flag("constant_parameters", true)};
  // The widths of language models, and one with a remainder.
  *std::ranges::find(knobs, "d2", &Knob::name) = Knob::extent("d2", 5, {1, 8, 129, 896, 4096});
  return knobs;
}

void build_rms_norm(Draft& draft) {
  const Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  const std::string& axes = draft.choice("scale_axes");
  const Shape scales = axes == "normalised" ? Shape(shape.begin() + axis.axis, shape.end())
                                            : Shape{axes == "last" ? shape.back() : 1};
  const int64_t stash = onnx_type(parse_dtype(draft.choice("stash")).value());
  draft.subject({draft.input(shape),
                 draft.flag("constant_parameters") ? draft.constant(scales) : draft.input(scales)},
                without_defaults(draft, {{"axis", axis.attribute},
                                         {"epsilon", std::stof(draft.choice("epsilon"))},
                                         {"stash_type", stash}}));
}

const bool registered = builders().add({{"rms_norm", {rms_norm_knobs, build_rms_norm}}});

}  // namespace
}  // namespace opsweep
