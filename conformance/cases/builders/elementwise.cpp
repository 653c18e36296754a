#include "conformance/cases/builders/attributes.h"
#include "conformance/cases/builders/shapes.h"
#include "core/formats/onnx_types.h"

namespace opsweep {
namespace {

void build_unary(Draft& draft) {
  draft.subject({draft.input(read_shape(draft))}, read_attributes(draft));
}

Knobs clip_knobs(const Operator& /*op*/) {
  return shape_knobs() +
         Knobs{Knob::choice("bounds", {"both", "min", "max", "none", "equal", "relu6"},
                            WordForm::interval),
               Knob::flag("bounds_as_inputs")};
}

std::pair<double, double> read_clip_bounds(Draft& draft) {
  const bool whole = !is_float(draft.real_dtype());
  if (const std::vector<std::string> own = draft.own_items("bounds"); !own.empty()) {
    const auto [low, high] = std::pair(std::stod(own[0]), std::stod(own[1]));
    Draft::require(!whole && low <= high);
    return {low, high};
  }
  const std::string& bounds = draft.choice("bounds");
  if (bounds == "relu6") {
    return {0, 6};
  }
  const auto [low, high] = whole ? std::pair(1.0, 5.0) : std::pair(-1.25, 1.75);
  return {low, bounds == "equal" ? low : high};
}

void build_clip(Draft& draft) {
  const std::string& bounds = draft.choice("bounds");
  const auto [low, high] = read_clip_bounds(draft);
  std::vector<std::string> inputs{draft.input(read_shape(draft))};
  Attributes attributes;
  for (const auto& [name, value] : {std::pair("min", low), std::pair("max", high)}) {
    const bool present = bounds == name || (bounds != "min" && bounds != "max" && bounds != "none");
    const Tensor bound = Tensor::of_reals(draft.real_dtype(), {}, {value});
    if (!present || std::isinf(value)) {
      inputs.emplace_back();
    } else if (draft.has_attribute(name)) {
      attributes[name] = static_cast<float>(value);
    } else {
      inputs.push_back(draft.flag("bounds_as_inputs") ? draft.known_input(bound)
                                                      : draft.literal(bound));
    }
  }
  draft.subject(inputs, attributes);
  if (!draft.own_items("bounds").empty()) {
    // The data must pass each bound.
    const auto reach = [](double bound) { return std::isinf(bound) ? 0 : 1.5 * std::abs(bound); };
    const double widest = std::max({reach(low), reach(high), Domain().high});
    draft.set_domain(inputs[0], {-widest, widest});
  }
}

Knobs cast_knobs(const Operator& /*op*/) {
  std::vector<std::string> names{"int32"};
  for (const DType dtype : types::all.members()) {
    if (dtype != DType::int32) {
      names.emplace_back(name_of(dtype));
    }
  }
  return shape_knobs() + Knobs{Knob::choice("to", std::move(names))};
}

void build_cast(Draft& draft) {
  const DType to = parse_dtype(draft.choice("to")).value();
  const std::string input = draft.input(read_shape(draft));
  if (draft.has_attribute("to")) {
    draft.subject({input}, {{"to", onnx_type(to)}});
  } else {
    draft.subject({input, draft.input({1}, to)});
  }
  if (is_float(draft.real_dtype()) && types::integers.contains(to)) {
    // The standard leaves a float outside the integer's range open.
    draft.set_domain(input, {.low = is_unsigned(to) ? 0 : -120.0, .high = 120, .binding = true});
  }
}

/// `to` counts through the types of the input's width.
void build_bit_cast(Draft& draft) {
  std::vector<DType> alike = (types::ieee | types::bfloat | types::integers).members();
  std::erase_if(alike, [&](DType type) { return size_of(type) != size_of(draft.real_dtype()); });
  const DType to = alike.at(draft.at_most("to", std::ssize(alike) - 1));
  draft.subject({draft.input(read_shape(draft))}, {{"to", onnx_type(to)}});
}

void build_softmax(Draft& draft) {
  const Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  draft.subject({draft.input(shape)}, without_defaults(draft, {{"axis", axis.attribute}}));
}

const bool registered = builders().add({
    {"unary", {[](auto& op) { return shape_knobs() + attribute_knobs(op); }, build_unary}},
    {"clip", {clip_knobs, build_clip}},
    {"cast", {cast_knobs, build_cast}},
    {"bit_cast",
     {[](auto&) { return shape_knobs() + Knobs{Knob::number("to", 0, 0, 3, {1, 2, 3})}; },
      build_bit_cast}},
    {"softmax", {[](auto&) { return shape_knobs(4, 1) + axis_knobs(3); }, build_softmax}},
});

}  // namespace
}  // namespace opsweep
