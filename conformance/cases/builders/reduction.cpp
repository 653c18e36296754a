#include <algorithm>

#include "conformance/cases/builders/attributes.h"
#include "conformance/cases/builders/shapes.h"

namespace opsweep {
namespace {

/// The standard does not say what an integer sum or product gives once it overflows.
void keep_integers_in_domain(Draft& draft, const std::string& input) {
  if (!is_float(draft.real_dtype()) && draft.op().effect == Effect::computes) {
    Domain domain = draft.op().operand(0).domain;
    domain.high = std::max(domain.high, 2.0);
    domain.binding = true;
    draft.set_domain(input, domain);
  }
}

/// Bit i of `axes` stands for axis i. With no bit set the node names no axes.
Knobs reduction_knobs(const Operator& op) {
  return shape_knobs() +
         Knobs{Knob::number("axes", 2, 0, (1 << largest_rank) - 1,
                            {0, 1, 3, 4, 5, 8, 10, 12, 14, 15}),
               Knob::flag("negative_axis"), Knob::flag("descending_axes"),
               Knob::flag("axes_as_input")} +
         attribute_knobs(op);
}

Shape read_axes(Draft& draft, int64_t rank) {
  const int64_t mask = draft.at_most("axes", (1 << rank) - 1);
  Shape axes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if ((mask >> axis) % 2 != 0) {
      axes.push_back(draft.opset() >= 11 && draft.flag("negative_axis") ? axis - rank : axis);
    }
  }
  if (axes.size() > 1 && draft.flag("descending_axes")) {
    std::ranges::reverse(axes);
  }
  return axes;
}

void build_reduction(Draft& draft) {
  const Shape shape = read_shape(draft);
  const Shape axes = read_axes(draft, std::ssize(shape));
  std::vector<std::string> inputs{draft.input(shape)};
  Attributes attributes = read_attributes(draft);
  if (draft.has_attribute("axes")) {
    if (!axes.empty()) {
      attributes["axes"] = axes;
    }
  } else if (draft.flag("axes_as_input")) {
    inputs.push_back(draft.known_input(Tensor::of_list(axes)));
  } else if (!axes.empty()) {
    inputs.push_back(draft.literal(Tensor::of_list(axes)));
  }
  draft.subject(inputs, attributes);
  keep_integers_in_domain(draft, inputs[0]);
}

Knobs along_axis_knobs(const Operator& op) {
  return shape_knobs(4, 1) + axis_knobs(1) + attribute_knobs(op, {"axis"});
}

Attributes attributes_with(Draft& draft, const SpelledAxis& axis) {
  Attributes attributes = read_attributes(draft, {"axis"});
  attributes["axis"] = axis.attribute;
  return without_defaults(draft, attributes);
}

void build_arg_extreme(Draft& draft) {
  const Shape shape = read_shape(draft);
  draft.subject({draft.input(shape)}, attributes_with(draft, read_axis(draft, shape.size())));
}

Knobs top_k_knobs(const Operator& op) {
  return along_axis_knobs(op) +
         Knobs{Knob::extent("k", 2, {1, 3, 16, 33}), Knob::flag("k_as_input")};
}

void build_top_k(Draft& draft) {
  const Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  const int64_t k = draft.at_most("k", shape[axis.axis]);
  std::vector<std::string> inputs{draft.input(shape)};
  Attributes attributes = attributes_with(draft, axis);
  if (draft.has_attribute("k")) {
    attributes["k"] = k;
  } else {
    const Tensor count = Tensor::of_list({k});
    inputs.push_back(draft.flag("k_as_input") ? draft.known_input(count) : draft.literal(count));
  }
  draft.subject(inputs, attributes, 2);
}

Knobs cumulative_knobs(const Operator& op) {
  return along_axis_knobs(op) +
         Knobs{Knob::choice("axis_type", {"int32", "int64"}), Knob::flag("axis_as_input")};
}

void build_cumulative(Draft& draft) {
  const Shape shape = read_shape(draft);
  const Tensor axis = Tensor::of_integers(parse_dtype(draft.choice("axis_type")).value(), {},
                                          {read_axis(draft, shape.size()).attribute});
  const std::string input = draft.input(shape);
  draft.subject(
      {input, draft.flag("axis_as_input") ? draft.known_input(axis) : draft.literal(axis)},
      read_attributes(draft));
  keep_integers_in_domain(draft, input);
}

const bool registered = builders().add({
    {"reduction", {reduction_knobs, build_reduction}},
    {"arg_extreme", {along_axis_knobs, build_arg_extreme}},
    {"top_k", {top_k_knobs, build_top_k}},
    {"cumulative", {cumulative_knobs, build_cumulative}},
});

}  // namespace
}  // namespace opsweep
