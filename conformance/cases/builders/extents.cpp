#include "conformance/cases/builders/shapes.h"
#include "core/formats/onnx_types.h"

namespace opsweep {
namespace {

Knobs shape_operator_knobs(const Operator& /*op*/) {
  return shape_knobs() + Knobs{Knob::number("start", 0, -16, 16, {1, -1, -9}),
                               Knob::choice("end", {"default", "2", "-1", "9"})};
}

void build_shape(Draft& draft) {
  Attributes attributes;
  if (draft.has_attribute("start")) {
    attributes["start"] = draft.number("start");
    if (const std::string& end = draft.choice("end"); end != "default") {
      attributes["end"] = int64_t{std::stoi(end)};
    }
  }
  draft.subject({draft.input(read_shape(draft))}, without_defaults(draft, attributes));
}

Knobs eye_knobs(const Operator& /*op*/) {
  return {Knob::extent("rows", 4, {1, 17}), Knob::extent("columns", 5, {1, 3, 33}),
          Knob::number("k", 0, -1024, 1024, {1, -1, 2, 40}),
          Knob::choice("dtype", {"default", "float32", "int32", "int64", "float64"})};
}

void build_eye(Draft& draft) {
  Attributes attributes{{"k", draft.number("k")}};
  if (const std::optional<DType> type = parse_dtype(draft.choice("dtype"))) {
    attributes["dtype"] = int64_t{onnx_type(*type)};
  }
  draft.subject({draft.input({draft.number("rows"), draft.number("columns")})},
                without_defaults(draft, attributes));
}

Knobs range_knobs(const Operator& /*op*/) {
  return {Knob::extent("length", 7, {1, 33, 130}), Knob::choice("start", {"1", "0", "-20"}),
          Knob::choice("delta", {"2", "1", "-3", "0.3"}), Knob::flag("limit_on_a_step"),
          Knob::flag("bounds_as_inputs")};
}

void build_range(Draft& draft) {
  const DType type = draft.real_dtype();
  const double start = std::stod(draft.choice("start"));
  const double delta = std::stod(draft.choice("delta"));
  const bool on_a_step = draft.flag("limit_on_a_step");
  // Where an inexact step ends on the limit, the length depends on a rounding.
  Draft::require(draft.choice("delta") != "0.3" ||
                 (is_float(type) && size_of(type) > 2 && !on_a_step));
  const double steps = static_cast<double>(draft.number("length")) - (on_a_step ? 0 : 0.5);
  std::vector<std::string> inputs;
  for (const double value : {start, start + steps * delta, delta}) {
    const Tensor scalar = Tensor::of_reals(type, {}, {value});
    inputs.push_back(draft.flag("bounds_as_inputs") ? draft.known_input(scalar)
                                                    : draft.literal(scalar));
  }
  Draft::require(draft.shape_of(draft.subject(inputs))[0] > 0);
}

const bool registered = builders().add({
    {"shape", {shape_operator_knobs, build_shape}},
    {"eye", {eye_knobs, build_eye}},
    {"range", {range_knobs, build_range}},
});

}  // namespace
}  // namespace opsweep
