#include <algorithm>

#include "conformance/cases/builders/attributes.h"
#include "conformance/cases/builders/shapes.h"
#include "core/float_format.h"
#include "core/formats/onnx_types.h"

namespace opsweep {
namespace {

void build_unary(Draft& draft) {
  draft.subject({draft.input(read_shape(draft))}, read_attributes(draft));
}

void build_gated_unit(Draft& draft) {
  const Shape shape = read_shape(draft);
  draft.subject({draft.input(shape), draft.input(shape)}, read_attributes(draft));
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

void build_unit_clip(Draft& draft) {
  const auto bound = [&](double value) {
    return draft.literal(Tensor::of_reals(draft.real_dtype(), {}, {value}));
  };
  const std::string input = draft.input(read_shape(draft));
  draft.subject({input, bound(0), bound(1)});
  draft.set_domain(input, {-1, 2});
}

Knobs cast_knobs(const Operator& /*op*/) {
  std::vector<DType> targets = (types::all | types::low_bit).members();
  std::ranges::stable_partition(targets, [](DType type) { return type == DType::int32; });
  return shape_knobs() +
         Knobs{Knob::type("to", targets), Knob::flag("saturate", true).from_opset(19),
               Knob::choice("reach", {"ordinary", "overflow", "underflow"}).from_opset(19),
               Knob::choice("round_mode", {"up", "down", "nearest"}).from_opset(24)};
}

/// Values around one end of a low-bit float's range, or in its middle.
Domain read_reach(Draft& draft, DType to) {
  const FloatFormat format = format_of(to);
  double reach = std::min(20.0, format.largest());
  if (is_float(draft.real_dtype()) && !is_low_bit(draft.real_dtype()) && !is_unsigned(to)) {
    const std::string& end = draft.choice("reach");
    if (end != "ordinary") {
      reach = end == "overflow" ? 1.25 * format.largest() : 2 * format.smallest_normal();
    }
  }
  return {is_unsigned(to) ? 0 : -reach, reach};
}

void build_cast(Draft& draft) {
  const DType to = parse_dtype(draft.choice("to")).value();
  const std::string input = draft.input(read_shape(draft));
  const bool narrows = is_low_bit(to) && is_float(to);
  Draft::require(traits_of(to).first_opset <= draft.opset());
  Attributes attributes;
  if (narrows && bits_of(to) == 8) {
    attributes["saturate"] = draft.number("saturate");
  }
  if (narrows && is_unsigned(to)) {
    attributes["round_mode"] = draft.choice("round_mode");
  }
  attributes = narrows ? without_defaults(draft, attributes) : attributes;
  if (draft.has_attribute("to")) {
    attributes["to"] = onnx_type(to);
    draft.subject({input}, attributes);
  } else {
    draft.subject({input, draft.input({1}, to)}, attributes);
  }
  if (narrows) {
    draft.set_domain(input, read_reach(draft, to));
  } else if (is_float(draft.real_dtype()) && !is_float(to) && to != DType::boolean) {
    // The standard leaves a float outside the integer's range open.
    const auto within = [&](int64_t end) { return std::clamp<double>(end, -120, 120); };
    draft.set_domain(input, {within(lowest_of(to)), within(highest_of(to)), true});
  }
}

/// `to` counts through the types of the input's width.
void build_bit_cast(Draft& draft) {
  std::vector<DType> alike =
      (types::ieee | types::bfloat | types::integers | types::low_bit).members();
  std::erase_if(alike, [&](DType type) { return bits_of(type) != bits_of(draft.real_dtype()); });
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
    {"gated_unit",
     {[](auto& op) { return shape_knobs() + attribute_knobs(op); }, build_gated_unit}},
    {"running_log_sum", {[](auto&) { return shape_knobs(4, 1) + axis_knobs(3); }, build_softmax}},
    {"clip", {clip_knobs, build_clip}},
    {"unit_clip", {[](auto&) { return shape_knobs(); }, build_unit_clip}},
    {"cast", {cast_knobs, build_cast}},
    {"bit_cast",
     {[](auto&) { return shape_knobs() + Knobs{Knob::number("to", 0, 0, 6, {1, 2, 3, 4, 5, 6})}; },
      build_bit_cast}},
    {"softmax", {[](auto&) { return shape_knobs(4, 1) + axis_knobs(3); }, build_softmax}},
});

}  // namespace
}  // namespace opsweep
