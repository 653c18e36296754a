#include "conformance/cases/builders/axis_sets.h"

namespace opsweep {
namespace {

Knobs norm_knobs(int64_t least_rank) {
  return shape_knobs(4, least_rank) + Knobs{Knob::real("epsilon", {"1e-5", "0.01", "1"}),
                                            Knob::flag("constant_parameters", true)};
}

std::string parameter(Draft& draft, const Shape& shape) {
  return draft.flag("constant_parameters") ? draft.constant(shape) : draft.input(shape);
}

Attributes with_epsilon(Draft& draft, Attributes attributes) {
  attributes["epsilon"] = std::stof(draft.choice("epsilon"));
  return without_defaults(draft, std::move(attributes));
}

Knobs batch_norm_knobs(const Operator& /*op*/) {
  return norm_knobs(2) + Knobs{Knob::flag("spatial", true), Knob::flag("training_mode"),
                               Knob::real("momentum", {"0.9", "0.25"}),
                               Knob::number("fed_input", 0, 0, 4, {1, 2, 3, 4})};
}

/// Before opset 14 the standard does not say what a training node's last outputs hold.
void build_batch_norm(Draft& draft) {
  const Shape shape = read_shape(draft);
  Shape statistics{shape[1]};
  Attributes attributes;
  if (draft.has_attribute("is_test")) {
    attributes["is_test"] = 1;
  } else if (draft.has_attribute("spatial")) {
    attributes["spatial"] = draft.number("spatial");
    statistics = draft.flag("spatial") ? statistics : Shape(shape.begin() + 1, shape.end());
  }
  const bool trains = !draft.has_attribute("is_test") && draft.flag("training_mode");
  const bool has_mode = draft.has_attribute("training_mode");
  if (trains && !has_mode) {
    draft.mark_unusual();
  } else if (trains) {
    attributes = {{"training_mode", 1}, {"momentum", std::stof(draft.choice("momentum"))}};
  } else if (const auto momentum = draft.own_items("momentum"); !momentum.empty()) {
    // Exporters leave it in, though it means nothing outside training.
    attributes["momentum"] = std::stof(momentum[0]);
  }
  std::vector<std::string> inputs{draft.input(shape)};
  while (inputs.size() < 5) {
    inputs.push_back(draft.number("fed_input") == std::ssize(inputs)
                         ? draft.input(statistics)
                         : parameter(draft, statistics));
  }
  // Training adds the running statistics and, before it had an attribute, the batch's own too.
  const int training_outputs = has_mode ? 3 : 5;
  draft.subject(inputs, with_epsilon(draft, attributes), trains ? training_outputs : 1);
}

void build_instance_norm(Draft& draft) {
  const Shape shape = read_shape(draft);
  draft.subject({draft.input(shape), parameter(draft, {shape[1]}), parameter(draft, {shape[1]})},
                with_epsilon(draft, {}));
}

/// `d1` counts one group's channels.
void build_group_norm(Draft& draft) {
  Shape shape = read_shape(draft);
  const int64_t groups = draft.number("groups");
  shape[1] = element_count(Shape{shape[1], groups});
  const Shape scales{draft.opset() < 21 ? groups : shape[1]};
  draft.subject({draft.input(shape), parameter(draft, scales), parameter(draft, scales)},
                with_epsilon(draft, {{"num_groups", groups}}));
}

Knobs layer_norm_knobs(const Operator& /*op*/) {
  return norm_knobs(1) + axis_knobs(3) +
         Knobs{Knob::flag("bias", true), Knob::number("outputs", 1, 1, 3, {2, 3})};
}

void build_layer_norm(Draft& draft) {
  const Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  const Shape scales(shape.begin() + axis.axis, shape.end());
  draft.subject({draft.input(shape), parameter(draft, scales),
                 draft.flag("bias") ? parameter(draft, scales) : ""},
                with_epsilon(draft, {{"axis", axis.attribute}}), draft.number("outputs"));
}

void build_mean_variance_norm(Draft& draft) {
  const Shape shape = read_shape(draft);
  draft.at_least("axes", 1);
  const std::vector<size_t> axes = read_axis_set(draft, "axes", shape.size());
  // One element has no deviation to divide by.
  draft.at_least(dimension_knob(axes.back()), 2);
  draft.subject({draft.input(read_shape(draft))},
                without_defaults(draft, {{"axes", spell_axes(draft, axes, shape.size())}}));
}

void build_lp_norm(Draft& draft) {
  const Shape shape = read_shape(draft);
  draft.subject({draft.input(shape)},
                without_defaults(draft, {{"axis", read_axis(draft, shape.size()).attribute},
                                         {"p", draft.number("p")}}));
}

/// The default alpha is so small that a wrong window hardly shows, so it is not the initial one.
Knobs lrn_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 3) + Knobs{Knob::number("size", 3, 1, 1 << 16, {1, 2, 4, 5, 9}),
                                   Knob::real("alpha", {"0.5", "1e-4"}),
                                   Knob::real("beta", {"0.75", "0.5", "1.3"}),
                                   Knob::real("bias", {"1", "2", "0.25"})};
}

void build_lrn(Draft& draft) {
  Attributes attributes{{"size", draft.number("size")}};
  for (const char* name : {"alpha", "beta", "bias"}) {
    attributes[name] = std::stof(draft.choice(name));
  }
  draft.subject({draft.input(read_shape(draft))}, without_defaults(draft, attributes));
}

const bool registered = builders().add({
    {"batch_norm", {batch_norm_knobs, build_batch_norm}},
    {"instance_norm", {[](auto&) { return norm_knobs(3); }, build_instance_norm}},
    {"group_norm",
     {[](auto&) { return norm_knobs(3) + Knobs{Knob::extent("groups", 2, {1, 3, 8})}; },
      build_group_norm}},
    {"layer_norm", {layer_norm_knobs, build_layer_norm}},
    {"mean_variance_norm",
     {[](auto&) { return shape_knobs(4, 1) + axis_set_knobs("axes", 11); },
      build_mean_variance_norm}},
    {"lp_norm",
     {[](auto&) {
        return shape_knobs(4, 1) + axis_knobs(1) + Knobs{Knob::number("p", 2, 1, 2, {1})};
      },
      build_lp_norm}},
    {"lrn", {lrn_knobs, build_lrn}},
});

}  // namespace
}  // namespace opsweep
