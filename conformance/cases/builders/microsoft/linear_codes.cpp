// Each output's scale is chosen so that random codes fill most of its range.

#include <algorithm>
#include <cmath>

#include "conformance/cases/builders/microsoft/encodings.h"
#include "conformance/cases/builders/windows.h"

namespace opsweep::microsoft {
namespace {

constexpr double input_step = 0.037;
constexpr double other_step = 0.021;

Knobs step_knobs() {
  return {Knob::real("output_scale", {"1", "0.4", "2.7"}), Knob::flag("zero_points", true)};
}

/// Appends a scale and a zero point. Without that, unsigned codes are all positive.
void append_encoding(Draft& draft, Names& inputs, double scale, bool may_omit = true) {
  inputs.push_back(scales_near(draft, scale));
  inputs.push_back(
      may_omit && !draft.flag("zero_points") ? "" : zero_points_of(draft, draft.type().dtype));
}

void append_codes(Draft& draft, Names& inputs, const std::string& codes, double scale,
                  bool may_omit = true) {
  inputs.push_back(codes);
  append_encoding(draft, inputs, scale, may_omit);
}

/// The knob `output_scale` multiplies the scale that suits.
double read_output_step(Draft& draft, double suited) {
  const double factor = std::stod(draft.choice("output_scale"));
  Draft::require(factor > 0);
  return suited * factor;
}

Knobs pair_knobs(const Operator& /*op*/) {
  return shape_knobs() + step_knobs() +
         Knobs{mask_knob("broadcast_a"), mask_knob("broadcast_b"),
               Knob::number("lower_rank_b", 0, 0, largest_rank, {1, 3, 4}),
               Knob::flag("constant_b")};
}

Shape read_masked(Draft& draft, const Shape& full, std::string_view knob) {
  return masked(full, draft.at_most(knob, (1 << full.size()) - 1));
}

void append_pair(Draft& draft, Names& inputs, bool may_omit) {
  const Shape full = read_shape(draft);
  Shape b = read_masked(draft, full, "broadcast_b");
  b.erase(b.begin(), b.begin() + draft.at_most("lower_rank_b", std::ssize(b)));
  append_codes(draft, inputs, draft.input(read_masked(draft, full, "broadcast_a")), input_step,
               may_omit);
  append_codes(draft, inputs, draft.flag("constant_b") ? draft.constant(b) : draft.input(b),
               other_step, may_omit);
}

Builder binary_builder(double suited) {
  return {pair_knobs, [=](Draft& draft) {
            Names inputs;
            append_pair(draft, inputs, true);
            const bool is_positive = is_unsigned(draft.type().dtype) && !draft.flag("zero_points");
            append_encoding(draft, inputs,
                            read_output_step(draft, is_positive ? 2 * suited : suited));
            draft.subject(inputs);
          }};
}

void build_where_of_codes(Draft& draft) {
  const Shape shape = read_masked(draft, read_shape(draft), "broadcast_condition");
  Names inputs{drawn(draft, {DType::boolean, shape}, false, 0, 1)};
  append_pair(draft, inputs, false);
  append_encoding(draft, inputs, read_output_step(draft, input_step), false);
  draft.subject(inputs);
}

void build_leaky_relu_of_codes(Draft& draft) {
  Names inputs;
  append_codes(draft, inputs, draft.input(read_shape(draft)), input_step);
  append_encoding(draft, inputs, read_output_step(draft, 1.1 * input_step));
  draft.subject(inputs, read_attributes(draft));
}

/// Shares take the whole range of the codes, as the quantiser has it.
void append_share_encoding(Draft& draft, Names& inputs) {
  const DType type = draft.type().dtype;
  inputs.push_back(scales_near(draft, read_output_step(draft, 1.0 / 256)));
  inputs.push_back(draft.literal(Tensor::of_integers(type, {}, {lowest_of(type)})));
}

void build_sigmoid_of_codes(Draft& draft) {
  Names inputs;
  append_codes(draft, inputs, draft.input(read_shape(draft)), input_step);
  append_share_encoding(draft, inputs);
  draft.subject(inputs);
}

Knobs softmax_of_codes_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_knobs(3) + step_knobs() +
         Knobs{Knob::choice("softmax_opset", {"13", "11"}),
               Knob::real("input_scale", {"0.037", "0.01", "0.2"})};
}

void build_softmax_of_codes(Draft& draft) {
  const Shape shape = read_shape(draft);
  Names inputs;
  append_codes(draft, inputs, draft.input(shape), std::stod(draft.choice("input_scale")));
  append_share_encoding(draft, inputs);
  draft.subject(inputs, without_defaults(
                            draft, {{"axis", read_axis(draft, shape.size()).attribute},
                                    {"opset", int64_t{std::stoi(draft.choice("softmax_opset"))}}}));
}

Knobs concat_of_codes_knobs(const Operator& /*op*/) {
  return shape_knobs(4, 1) + axis_knobs(1) + step_knobs() +
         Knobs{Knob::number("parts", 2, 1, 64, {1, 3, 5}), Knob::extent("last_length", 2, {1, 17}),
               Knob::flag("shared_encoding")};
}

void build_concat_of_codes(Draft& draft) {
  Shape shape = read_shape(draft);
  const SpelledAxis axis = read_axis(draft, shape.size());
  Names inputs;
  append_encoding(draft, inputs, read_output_step(draft, input_step), false);
  for (int64_t part = 0; part < draft.number("parts"); ++part) {
    if (part > 0 && part + 1 == draft.number("parts")) {
      shape[axis.axis] = draft.number("last_length");
    }
    inputs.push_back(drawn(draft, {draft.type().dtype, shape}, false, lowest_of(draft.type().dtype),
                           highest_of(draft.type().dtype)));
    if (part == 0 && draft.flag("shared_encoding")) {
      inputs.insert(inputs.end(), {inputs[0], inputs[1]});
    } else {
      append_encoding(draft, inputs, part % 2 == 0 ? 0.8 * input_step : other_step, false);
    }
  }
  draft.subject(inputs, {{"axis", axis.attribute}});
}

/// A mean of many codes varies less than they do, but still has the offset of their zero point.
void add_pool_of_codes(Draft& draft, Shape shape, int64_t terms, Attributes attributes,
                       bool may_omit) {
  attributes["channels_last"] = draft.number("channels_last");
  if (draft.flag("channels_last")) {
    std::rotate(shape.begin() + 1, shape.begin() + 2, shape.end());
  }
  const bool is_positive =
      may_omit && is_unsigned(draft.type().dtype) && !draft.flag("zero_points");
  const double spread = std::clamp(1.7 / std::sqrt(static_cast<double>(terms)), 0.13, 1.1);
  Names inputs;
  append_codes(draft, inputs, draft.input(shape), input_step, may_omit);
  append_encoding(draft, inputs, read_output_step(draft, input_step * (is_positive ? 0.9 : spread)),
                  may_omit);
  draft.subject(inputs, without_defaults(draft, std::move(attributes)));
}

void build_global_pool_of_codes(Draft& draft) {
  const Shape shape = read_shape(draft);
  add_pool_of_codes(draft, shape, element_count(shape, 2, shape.size()), {}, false);
}

Knobs pool_of_codes_knobs(const Operator& /*op*/) {
  return window_knobs() + step_knobs() +
         Knobs{Knob::extent("channels", 3, {1, 17, 33}), Knob::flag("channels_last"),
               Knob::flag("ceil_mode"), Knob::flag("count_include_pad")};
}

void build_pool_of_codes(Draft& draft) {
  DraftWindow window = read_window(draft);
  const Shape kernel = window.shape({}, &WindowAxis::kernel);
  window.attributes["kernel_shape"] = kernel;
  window.attributes["count_include_pad"] = draft.number("count_include_pad");
  const bool rounds_up = !window.attributes.contains("auto_pad") && draft.flag("ceil_mode");
  window.attributes["ceil_mode"] = rounds_up ? 1 : 0;
  for (const WindowAxis& axis : window.axes) {
    // The schema says nothing of a window that holds only padding.
    const int64_t room = axis.input + axis.pad_begin + axis.pad_end - axis.kernel;
    const int64_t last_start = rounds_up ? align_up(room, axis.stride) : 0;
    Draft::require(std::max(axis.pad_begin, axis.pad_end) < axis.kernel &&
                   last_start < axis.input + axis.pad_begin);
  }
  add_pool_of_codes(
      draft, window.shape({draft.number("batch"), draft.number("channels")}, &WindowAxis::input),
      element_count(kernel), window.attributes, true);
}

Knobs conversion_knobs() {
  return shape_knobs() + axis_knobs(1) +
         Knobs{Knob::flag("per_axis"), Knob::real("scale", {"0.037", "1"}),
               Knob::flag("zero_point", true)};
}

void add_conversion(Draft& draft, DType scale_type, DType codes, bool has_zero_point) {
  const Shape shape = read_shape(draft);
  Shape scales;
  Attributes attributes;
  if (draft.flag("per_axis")) {
    const SpelledAxis axis = read_axis(draft, shape.size());
    attributes["axis"] = axis.attribute;
    scales = {shape[axis.axis]};
  }
  // Four bits need a wider step to span the same values.
  const double scale = std::stod(draft.choice("scale")) * (bits_of(codes) < 8 ? 16 : 1);
  draft.subject({draft.input(shape), scales_near(draft, scale, scales, scale_type),
                 has_zero_point ? zero_points_of(draft, codes, scales) : ""},
                attributes);
}

void build_to_codes(Draft& draft) {
  Draft::require(!draft.type().quantised);
  const DType codes = parse_dtype(draft.choice("codes")).value();
  add_conversion(draft, draft.real_dtype(), codes,
                 codes != DType::uint8 || draft.flag("zero_point"));
}

void build_from_codes(Draft& draft) {
  add_conversion(draft, parse_dtype(draft.choice("scale_type")).value(), draft.type().dtype,
                 draft.flag("zero_point"));
}

Knobs function_of_codes_knobs(const Operator& op) {
  return shape_knobs() + step_knobs() + attribute_knobs(op);
}

const bool registered = builders().add({
    {key_of("QLinearAdd"), binary_builder(0.053)},
    {key_of("QLinearMul"), binary_builder(0.097)},
    {key_of("QLinearWhere"),
     {[](auto& op) { return pair_knobs(op) + Knobs{mask_knob("broadcast_condition")}; },
      build_where_of_codes}},
    {key_of("QLinearLeakyRelu"), {function_of_codes_knobs, build_leaky_relu_of_codes}},
    {key_of("QLinearSigmoid"), {function_of_codes_knobs, build_sigmoid_of_codes}},
    {key_of("QLinearSoftmax"), {softmax_of_codes_knobs, build_softmax_of_codes}},
    {key_of("QLinearConcat"), {concat_of_codes_knobs, build_concat_of_codes}},
    {key_of("QLinearAveragePool"), {pool_of_codes_knobs, build_pool_of_codes}},
    {key_of("QLinearGlobalAveragePool"),
     {[](auto&) { return shape_knobs(4, 3) + step_knobs() + Knobs{Knob::flag("channels_last")}; },
      build_global_pool_of_codes}},
    {key_of("QuantizeLinear"),
     {[](auto&) {
        return conversion_knobs() +
               Knobs{Knob::choice("codes", {"uint8", "int8", "uint16", "int16", "uint4", "int4"})};
      },
      build_to_codes}},
    {key_of("DequantizeLinear"),
     {[](auto&) {
        return conversion_knobs() + Knobs{Knob::choice("scale_type", {"float32", "float16"})};
      },
      build_from_codes}},
});

}  // namespace
}  // namespace opsweep::microsoft
