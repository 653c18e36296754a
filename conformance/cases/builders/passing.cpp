#include <algorithm>

#include "conformance/cases/builders/axis_sets.h"

namespace opsweep {
namespace {

Knobs squeeze_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_set_knobs("axes", 2) +
         Knobs{Knob::choice("listing", {"ascending", "descending", "absent"})};
}

/// The shape knobs give the side that has the axes of size 1.
template <bool Adds>
void build_squeeze(Draft& draft) {
  Shape shape = read_shape(draft);
  const size_t rank = shape.size();
  draft.at_least("axes", 1);
  std::vector<size_t> axes = read_axis_set(draft, "axes", rank);
  for (const size_t axis : axes) {
    shape[axis] = Adds ? -1 : draft.at_most(dimension_knob(axis), 1);
  }
  std::erase(shape, -1);
  const std::string& listing = draft.choice("listing");
  // ONNX's own shape inference for the first Squeeze takes the axes to be in order.
  if (listing == "descending" && (Adds || draft.opset() >= 11)) {
    std::ranges::reverse(axes);
  }
  std::vector<std::string> inputs{draft.input(shape)};
  Attributes attributes;
  if (listing != "absent") {
    pass_list(draft, "axes", spell_axes(draft, axes, rank), inputs, attributes);
  }
  draft.subject(inputs, attributes);
}

Knobs dropout_knobs(const Operator& /*op*/) {
  return shape_knobs() + Knobs{Knob::choice("ratio", {"default", "0.25", "0"}),
                               Knob::choice("mode", {"default", "inference", "training"}),
                               Knob::flag("mask"), Knob::flag("seed")};
}

void build_dropout(Draft& draft) {
  std::vector<std::string> inputs{draft.input(read_shape(draft)), ""};
  Attributes attributes;
  if (draft.has_attribute("is_test")) {
    attributes["is_test"] = 1;
  }
  if (const std::string& ratio = draft.choice("ratio"); ratio != "default") {
    if (draft.has_attribute("ratio")) {
      attributes["ratio"] = std::stof(ratio);
    } else {
      inputs[1] = draft.literal(Tensor::of_reals(DType::float32, {}, {std::stod(ratio)}));
    }
  }
  // Before opset 12 there is no training mode, and the mask has no defined value.
  if (draft.opset() < 12) {
    draft.subject(inputs, attributes);
    return;
  }
  if (const std::string& mode = draft.choice("mode"); mode != "default") {
    const bool trains = mode == "training";
    Draft::require(!trains || !draft.type().quantised);
    inputs.push_back(draft.literal(Tensor::of_integers(DType::boolean, {}, {trains ? 1 : 0})));
    if (trains && draft.flag("seed")) {
      attributes["seed"] = 7;
    }
  }
  draft.subject(inputs, attributes, draft.flag("mask") ? 2 : 1);
}

Knobs block_knobs(const Operator& /*op*/) {
  return {Knob::extent("batch", 1, {2, 3}),
          Knob::extent("channels", 4, {1, 3, 8, 17, 36}),
          Knob::extent("height", 3, {1, 7}),
          Knob::extent("width", 5, {1, 8, 129}),
          Knob::number("blocksize", 2, 1, 1024, {1, 3, 4}),
          Knob::choice("mode", {"DCR", "CRD"})};
}

/// `channels` counts those of the wide side; `height` and `width` are those of the deep side.
template <bool FromDepth>
void build_blocks(Draft& draft) {
  const int64_t block = draft.number("blocksize");
  const int64_t stretch = FromDepth ? 1 : block;
  Attributes attributes{{"blocksize", block}};
  if (draft.has_attribute("mode")) {
    attributes["mode"] = draft.choice("mode");
  }
  draft.subject({draft.input({draft.number("batch"),
                              draft.number("channels") * (FromDepth ? block * block : 1),
                              draft.number("height") * stretch, draft.number("width") * stretch})},
                without_defaults(draft, attributes));
}

const bool registered = builders().add({
    {"any_shape",
     {[](auto&) { return shape_knobs(); },
      [](Draft& draft) { draft.subject({draft.input(read_shape(draft))}); }}},
    {"three_results",
     {[](auto&) { return shape_knobs(); },
      [](Draft& draft) { draft.subject({draft.input(read_shape(draft))}, {}, 3); }}},
    {"squeeze", {squeeze_knobs, build_squeeze<false>}},
    {"unsqueeze", {squeeze_knobs, build_squeeze<true>}},
    {"dropout", {dropout_knobs, build_dropout}},
    {"depth_to_space", {block_knobs, build_blocks<true>}},
    {"space_to_depth", {block_knobs, build_blocks<false>}},
});

}  // namespace
}  // namespace opsweep
