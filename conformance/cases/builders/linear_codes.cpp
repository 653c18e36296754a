#include <cmath>

#include "conformance/cases/builders/fills.h"
#include "conformance/cases/builders/products.h"
#include "conformance/cases/builders/shapes.h"
#include "core/float_format.h"
#include "core/formats/onnx_types.h"

namespace opsweep {
namespace {

/// The first is `scale` itself, and the others differ so that a mix-up shows.
std::string add_scales(Draft& draft, DType type, const Shape& shape, double scale) {
  return draft.generated({type, shape}, true, elementwise_fill([=](int64_t i, Random& random) {
                           return i == 0 ? scale : scale * random.real(0.5, 1);
                         }));
}

/// Near the middle of the type's range, but for int32 and floats, which have none other than 0.
std::string add_zero_points(Draft& draft, DType type, const Shape& shape) {
  return draft.generated({type, shape}, true, elementwise_fill([=](int64_t, Random& random) {
                           if (type == DType::int32 || is_float(type)) {
                             return int64_t{0};
                           }
                           const int64_t middle = (lowest_of(type) + highest_of(type) + 1) / 2;
                           const int64_t reach = std::min<int64_t>(highest_of(type) - middle, 9);
                           return middle + random.integer(-reach, reach);
                         }));
}

Knobs encoding_knobs() {
  return shape_knobs() + axis_knobs(1) +
         Knobs{Knob::choice("granularity", {"tensor", "axis", "block"}),
               Knob::number("block_size", 2, 1, 1 << 16, {1, 3, 16}),
               Knob::choice("scale", {"0.037", "1"}), Knob::flag("zero_point", true),
               Knob::flag("exponent_scales").from_opset(24)};
}

void build_encoding(Draft& draft, DType scale_type, DType codes, Attributes attributes) {
  const Shape shape = read_shape(draft);
  Shape scales;
  if (draft.has_attribute("axis") && draft.choice("granularity") != "tensor") {
    const SpelledAxis axis = read_axis(draft, shape.size());
    attributes["axis"] = axis.attribute;
    scales = {shape[axis.axis]};
    if (draft.choice("granularity") == "block") {
      attributes["block_size"] = draft.number("block_size");
      scales = shape;
      scales[axis.axis] = ceil_div(shape[axis.axis], draft.number("block_size"));
    }
  }
  double scale = std::stod(draft.choice("scale"));
  if (scale != 1 && is_low_bit(codes)) {
    // Ordinary data then reach a little past the largest code.
    scale = 3.7 / (is_float(codes) ? format_of(codes).largest() : 1 << (bits_of(codes) - 1));
  }
  draft.subject({draft.input(shape), add_scales(draft, scale_type, scales, scale),
                 draft.flag("zero_point") ? add_zero_points(draft, codes, scales) : ""},
                without_defaults(draft, attributes));
}

void build_quantize(Draft& draft) {
  const DType type = draft.real_dtype();
  // Between these opsets an int32 input needs an int32 scale, and its division is not defined.
  Draft::require(!draft.type().quantised &&
                 (is_float(type) || draft.opset() < 19 || draft.opset() >= 23));
  const DType codes = parse_dtype(draft.choice("codes")).value();
  Attributes attributes;
  if (codes != DType::uint8 && !draft.flag("zero_point")) {
    attributes["output_dtype"] = int64_t{onnx_type(codes)};
  }
  Draft::require(traits_of(codes).first_opset <= draft.opset());
  if (types::float8.contains(codes)) {
    attributes["saturate"] = draft.number("saturate");
  }
  DType scale_type = is_float(type) ? type : DType::float32;
  if (draft.opset() >= 24 && draft.flag("exponent_scales")) {
    scale_type = DType::float8_e8m0fnu;
  }
  build_encoding(draft, scale_type, codes, attributes);
}

void build_dequantize(Draft& draft) {
  const DType reals = parse_dtype(draft.choice("scale_type")).value();
  if (draft.opset() >= 24 && draft.flag("exponent_scales")) {
    build_encoding(draft, DType::float8_e8m0fnu, draft.type().dtype,
                   {{"output_dtype", int64_t{onnx_type(reals)}}});
  } else {
    build_encoding(draft, reals, draft.type().dtype, {});
  }
}

Knobs code_knobs() {
  return {Knob::flag("other_sign"), Knob::flag("constant_right", true), Knob::flag("per_channel"),
          Knob::flag("zero_points", true), Knob::flag("bias", true)};
}

/// `channels` counts the right side's filters or columns, if it has any.
void build_product(Draft& draft, const DraftProduct& product, int64_t terms,
                   std::optional<int64_t> channels) {
  const DType left = draft.type().dtype;
  const DType flipped = left == DType::int8 ? DType::uint8 : DType::int8;
  const DType right = draft.flag("other_sign") ? flipped : left;
  const Shape spread = channels && draft.flag("per_channel") ? Shape{*channels} : Shape{};
  const std::string a = draft.input(product.left);
  const std::string b = draft.flag("constant_right") ? draft.constant(product.right, right)
                                                     : draft.input(product.right, right);
  const size_t operands = draft.op().operands.size();
  if (operands == 4) {
    const bool centred = draft.flag("zero_points");
    draft.subject({a, b, centred ? add_zero_points(draft, left, {}) : "",
                   centred ? add_zero_points(draft, right, spread) : ""},
                  product.attributes);
    return;
  }
  // Random codes have a deviation of 74, so this gives the output's codes one of about 40.
  constexpr double left_scale = 0.03;
  constexpr double right_scale = 0.007;
  const double step = left_scale * right_scale * 137 * std::sqrt(static_cast<double>(terms));
  const Fill bias =
      elementwise_fill([](int64_t, Random& random) { return random.integer(-9000, 9000); });
  draft.subject(
      {a, add_scales(draft, DType::float32, {}, left_scale), add_zero_points(draft, left, {}), b,
       add_scales(draft, DType::float32, spread, right_scale),
       add_zero_points(draft, right, spread), add_scales(draft, DType::float32, {}, step),
       add_zero_points(draft, left, {}),
       operands == 9 && draft.flag("bias")
           ? draft.generated({DType::int32, {channels.value()}}, true, bias)
           : ""},
      product.attributes);
}

void build_convolution(Draft& draft) {
  const DraftProduct product = read_convolution(draft);
  build_product(draft, product, element_count(product.right, 1, product.right.size()),
                product.right[0]);
}

void build_matmul_of_codes(Draft& draft) {
  const DraftProduct product = read_matmul(draft);
  // The standard gives a vector of scales only to a plain matrix.
  build_product(draft, product, product.left.back(),
                product.right.size() == 2 ? std::optional(product.right[1]) : std::nullopt);
}

const bool registered = builders().add({
    {"quantize",
     {[](auto&) {
        std::vector codes{DType::uint8, DType::int8, DType::uint16, DType::int16};
        std::ranges::copy_if(types::low_bit.members(), std::back_inserter(codes),
                             [](DType type) { return type != DType::float8_e8m0fnu; });
        return encoding_knobs() +
               Knobs{Knob::type("codes", codes), Knob::flag("saturate", true).from_opset(19)};
      },
      build_quantize}},
    {"dequantize",
     {[](auto&) {
        return encoding_knobs() +
               Knobs{Knob::choice("scale_type", {"float32", "float16", "bfloat16"})};
      },
      build_dequantize}},
    {"convolution_of_codes",
     {[](auto&) { return convolution_knobs() + code_knobs(); }, build_convolution}},
    {"matmul_of_codes",
     {[](auto&) { return matmul_knobs() + code_knobs(); }, build_matmul_of_codes}},
});

}  // namespace
}  // namespace opsweep
