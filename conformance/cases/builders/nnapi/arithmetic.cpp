#include "conformance/cases/builders/nnapi/operation.h"

namespace opsweep::nnapi {
namespace {

void build_function(Draft& draft) { add_operation(draft, {draft.input(read_shape(draft))}); }

const Builder& binary() { return *builders().find("binary"); }

void build_pair(Draft& draft) {
  binary().build(draft);
  const Node node = draft.subject_view().node();
  if (draft.type().quantised && draft.flag("shared_scale")) {
    draft.encode(node.inputs[1], {.dtype = draft.type().dtype, .like = node.inputs[0]});
  }
  // NNAPI does not say what an integer gives once it overflows.
  if (draft.has_attribute("activation") && !is_float(draft.real_dtype())) {
    draft.set_domain(node.inputs[0], {.low = -40, .high = 40, .binding = true});
    draft.set_domain(node.inputs[1], {-9, 9, true, draft.op().operand(1).domain.excludes_zero});
  }
}

void build_cast(Draft& draft) {
  const std::string input = draft.input(read_shape(draft));
  add_operation(draft, {input});
  const DType from = draft.real_dtype();
  const DType to = draft.subject_view().output().dtype;
  // Only the way to uint8 is known to saturate.
  if (types::integers.contains(to) && from != DType::boolean) {
    const bool saturates = to == DType::uint8 && (is_float(from) || from == DType::int32);
    const double low = saturates ? -40 : is_unsigned(from) || is_unsigned(to) ? 0 : -120;
    draft.set_domain(input, {.low = low, .high = saturates ? 300.0 : 120.0, .binding = true});
  }
}

void build_quantise(Draft& draft) {
  const std::string result = add_operation(draft, {draft.input(read_shape(draft))});
  draft.encode(result, {.dtype = parse_dtype(draft.choice("to")).value()});
}

void build_dequantise(Draft& draft) {
  const std::string result = add_operation(draft, {draft.input(read_shape(draft))});
  draft.decode(result, parse_dtype(draft.choice("to")).value());
}

/// Bit i of `axes` stands for axis i.
void build_reduction(Draft& draft) {
  const Shape shape = read_shape(draft);
  const int64_t mask = draft.at_most("axes", (1 << shape.size()) - 1);
  Shape axes;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if ((mask >> axis) % 2 != 0) {
      axes.push_back(draft.flag("negative_axis") ? axis - std::ssize(shape) : axis);
    }
  }
  if (draft.flag("repeated_axis")) {
    axes.push_back(axes.front());
  }
  const std::string input = draft.input(shape);
  add_operation(draft, {input}, {{"axes", axes}});
  if (draft.row().op == "nnapi.REDUCE_PROD") {
    draft.set_domain(input, {.low = -1.5, .high = 1.5, .binding = true});
  }
}

Knobs reduction_knobs() {
  return shape_knobs(4, 1) +
         Knobs{Knob::number("axes", 2, 1, (1 << largest_rank) - 1, {1, 3, 4, 5, 6, 8, 10, 12, 15}),
               Knob::flag("negative_axis"), Knob::flag("repeated_axis")};
}

/// Negative values of these are outside the operations' definitions.
Knobs positive_settings() {
  return {Knob::real("beta", {"none", "0.3", "0.75", "2"}),
          Knob::real("alpha", {"none", "0.0001", "4"}), Knob::real("bias", {"none", "0.25", "9"}),
          Knob::number("radius", 2, 0, 1 << 16, {0, 1, 5, 20})};
}

void build_along_axis(Draft& draft) {
  const Shape shape = read_shape(draft);
  Attributes attributes{{"axis", read_axis(draft, shape.size()).attribute}};
  attributes.merge(read_settings(draft, positive_settings()));
  draft.subject({draft.input(shape)}, attributes);
}

void build_instance_normalisation(Draft& draft) {
  add_operation(draft, {image_input(draft, read_image(draft))},
                {{"epsilon", std::stof(draft.choice("epsilon"))}});
}

const bool registered =
    define_builder("function", shape_knobs(4, 1), build_function) &&
    define_builder("pair",
                   {[](auto& op) {
                      return binary().knobs(op) +
                             Knobs{Knob::flag("shared_scale", op.effect == Effect::selects)};
                    },
                    build_pair}) &&
    define_builder("CAST", shape_knobs(4, 1), build_cast) &&
    define_builder("QUANTIZE", shape_knobs(4, 1) + Knobs{Knob::choice("to", {"uint8", "int8"})},
                   build_quantise) &&
    define_builder("DEQUANTIZE", shape_knobs(4, 1), build_dequantise) &&
    define_builder("reduction", reduction_knobs(), build_reduction) &&
    define_builder("along_axis", shape_knobs(4, 1) + axis_knobs(3) + positive_settings(),
                   build_along_axis) &&
    define_builder("INSTANCE_NORMALIZATION",
                   image_knobs() + Knobs{Knob::real("epsilon", {"0.0001", "0.5"})},
                   build_instance_normalisation);

}  // namespace
}  // namespace opsweep::nnapi
