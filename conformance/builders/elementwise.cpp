#include "conformance/builders/shapes.h"

namespace opsweep {
namespace {

void build_unary(Draft& draft) { draft.subject({draft.input(read_shape(draft))}); }

Knobs clip_knobs(const Operator& /*op*/) {
  return shape_knobs() +
         Knobs{Knob::choice("bounds", {"both", "min", "max", "none", "equal", "relu6"}),
               Knob::flag("bounds_as_inputs")};
}

void build_clip(Draft& draft) {
  const std::string& bounds = draft.choice("bounds");
  const bool whole = !is_float(draft.real_dtype());
  const double low = bounds == "relu6" ? 0 : whole ? 1 : -1.25;
  const double high = bounds == "relu6" ? 6 : bounds == "equal" ? low : whole ? 5 : 1.75;
  std::vector<std::string> inputs{draft.input(read_shape(draft))};
  Attributes attributes;
  for (const auto& [name, value] : {std::pair("min", low), std::pair("max", high)}) {
    const bool present = bounds == name || (bounds != "min" && bounds != "max" && bounds != "none");
    const Tensor bound = Tensor::of_reals(draft.real_dtype(), {}, {value});
    if (!present) {
      inputs.emplace_back();
    } else if (draft.has_attribute(name)) {
      attributes[name] = static_cast<float>(value);
    } else {
      inputs.push_back(draft.flag("bounds_as_inputs") ? draft.known_input(bound)
                                                      : draft.literal(bound));
    }
  }
  draft.subject(inputs, attributes);
}

Knobs binary_knobs(const Operator& /*op*/) {
  return shape_knobs() + Knobs{mask_knob("broadcast_a"), mask_knob("broadcast_b"),
                               Knob::number("lower_rank_a", 0, 0, largest_rank, {1, 3}),
                               Knob::number("lower_rank_b", 0, 0, largest_rank, {1, 3, 4}),
                               Knob::choice("constant", {"none", "a", "b", "both"})};
}

std::string binary_operand(Draft& draft, const Shape& full, const std::string& letter) {
  // Before opset 7 only the second input broadcasts, and only by leaving out leading axes.
  const bool legacy = draft.has_attribute("broadcast");
  Shape shape =
      legacy ? full : masked(full, draft.at_most("broadcast_" + letter, (1 << full.size()) - 1));
  if (!legacy || letter == "b") {
    shape.erase(shape.begin(),
                shape.begin() + draft.at_most("lower_rank_" + letter, std::ssize(full)));
  }
  const std::string& constant = draft.choice("constant");
  return constant == letter || constant == "both" ? draft.constant(shape) : draft.input(shape);
}

void build_binary(Draft& draft) {
  const Shape full = read_shape(draft);
  const std::string a = binary_operand(draft, full, "a");
  const std::string b = binary_operand(draft, full, "b");
  const bool needs_flag =
      draft.has_attribute("broadcast") && draft.shape_of(a) != draft.shape_of(b);
  draft.subject({a, b}, needs_flag ? Attributes{{"broadcast", 1}} : Attributes{});
}

void build_softmax(Draft& draft) {
  const Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  draft.subject({draft.input(shape)}, without_defaults(draft, {{"axis", axis.attribute}}));
}

const bool registered = builders().add({
    {"unary", {[](auto&) { return shape_knobs(); }, build_unary}},
    {"clip", {clip_knobs, build_clip}},
    {"binary", {binary_knobs, build_binary}},
    {"softmax", {[](auto&) { return shape_knobs(4, 1) + axis_knobs(3); }, build_softmax}},
});

}  // namespace
}  // namespace opsweep
