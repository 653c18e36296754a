#include <algorithm>

#include "conformance/cases/builders/shapes.h"
#include "core/formats/onnx_types.h"

namespace opsweep {
namespace {

/// The usual case has 12,000 draws, enough to show a distribution that is off by 3%.
Knobs random_knobs(const Operator& /*op*/) {
  Knobs knobs = shape_knobs();
  std::ranges::find(knobs, "d3", &Knob::name)->initial = 500;
  return knobs + Knobs{Knob::choice("range", {"default", "shifted", "wide"}),
                       Knob::choice("dtype", {"same", "float32", "float16", "float64"}),
                       Knob::flag("seed", true)};
}

Attributes read_seed(Draft& draft) {
  return draft.flag("seed") ? Attributes{{"seed", 7.0F}} : Attributes{};
}

void read_range(Draft& draft, Attributes& attributes) {
  const bool uniform = draft.has_attribute("low");
  if ((!uniform && !draft.has_attribute("mean")) || draft.choice("range") == "default") {
    return;
  }
  const bool wide = draft.choice("range") == "wide";
  attributes[uniform ? "low" : "mean"] = wide ? -100.0F : 1.5F;
  attributes[uniform ? "high" : "scale"] = wide ? 60.0F : 2.25F;
}

void build_random(Draft& draft) {
  const Shape shape = read_shape(draft);
  Attributes attributes = read_seed(draft);
  read_range(draft, attributes);
  if (draft.has_attribute("shape")) {
    Draft::require(!shape.empty());  // a file cannot tell an empty list from a missing one
    attributes["shape"] = shape;
    attributes["dtype"] = onnx_type(draft.real_dtype());
    draft.subject({}, without_defaults(draft, attributes));
    return;
  }
  if (const std::optional<DType> dtype = parse_dtype(draft.choice("dtype"))) {
    attributes["dtype"] = onnx_type(*dtype);
  }
  draft.subject({draft.input(shape)}, attributes);
}

Knobs multinomial_knobs(const Operator& /*op*/) {
  return {Knob::extent("batch", 3, {1, 17}), Knob::extent("classes", 5, {1, 2, 33}),
          Knob::extent("sample_size", 4000, {1, 7}), Knob::choice("dtype", {"int32", "int64"}),
          Knob::flag("seed", true)};
}

void build_multinomial(Draft& draft) {
  Attributes attributes = read_seed(draft);
  attributes["sample_size"] = draft.number("sample_size");
  attributes["dtype"] = onnx_type(parse_dtype(draft.choice("dtype")).value());
  draft.subject({draft.input({draft.number("batch"), draft.number("classes")})},
                without_defaults(draft, attributes));
}

const bool registered = builders().add({
    {"random", {random_knobs, build_random}},
    {"multinomial", {multinomial_knobs, build_multinomial}},
});

}  // namespace
}  // namespace opsweep
