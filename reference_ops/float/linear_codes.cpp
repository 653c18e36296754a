#include "core/ops/linear_codes.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/float_format.h"
#include "core/formats/onnx_types.h"
#include "core/ops/matrix.h"
#include "core/ops/operands.h"
#include "reference_ops/float/narrowing.h"
#include "reference_ops/float/products.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep {
namespace {

/// Calls `visit(offset, scale, zero point)` for each element of a QuantizeLinear's or a
/// DequantizeLinear's input.
void for_each_encoding(const NodeView& node,
                       const std::function<void(int64_t, double, double)>& visit) {
  const std::vector<double> scales = node.data(1).reals();
  const std::vector<double> zeros =
      node.has_input(2) ? node.data(2).reals() : std::vector<double>(scales.size());
  const int64_t block = node.has("block_size") ? node.integer("block_size") : 0;
  const int64_t size = node.input(0).elements();
  const auto [outer, length, inner] =
      scales.size() == 1 ? AxisSplit{1, 1, size}
                         : split_around(node.shape(0), node.axis(), node.axis() + 1);
  for (int64_t i = 0; i < size; ++i) {
    int64_t entry = i / inner % length;
    if (block > 0 && scales.size() > 1) {
      entry = (i / inner / length * ceil_div(length, block) + entry / block) * inner + i % inner;
    }
    visit(i, scales[entry], zeros[entry]);
  }
}

/// Ties go to even, and NaN gives the zero point. Storing the result saturates it.
double code_of(double steps, double zero) {
  return (std::isnan(steps) ? 0 : std::nearbyint(steps)) + zero;
}

/// The quotient is rounded to the scale's type, or to `precision`, before it becomes a code.
DType division_type(const NodeView& node) {
  const DType stated = flag_of(node, "precision")
                           ? dtype_from_onnx(static_cast<int>(node.integer("precision")))
                           : node.input(1).dtype;
  // An exponent alone could hold no quotient, and dividing by one is exact.
  return types::all.contains(stated) && is_float(stated) ? stated : DType::float64;
}

double quotient_in(DType type, double value, double scale) {
  return round_to(type, round_to(type, value) / round_to(type, scale));
}

void quantize(const NodeView& node, Outputs out) {
  const DType type = division_type(node);
  const Tensor& input = node.data(0);
  const bool gives_floats = is_float(out[0].dtype());
  const Narrowing narrowed(node, out[0].dtype());
  for_each_encoding(node, [&](int64_t i, double scale, double zero) {
    const double steps = quotient_in(type, input.real(i), scale);
    if (gives_floats) {
      out[0].set_real(i, narrowed(zero == 0 ? steps : round_to(type, steps + zero)));
    } else {
      out[0].set_real(i, code_of(steps, zero));
    }
  });
}

/// The standard gives NaN no code, unless the codes have a NaN of their own.
std::vector<double> quantize_tolerance(const NodeView& node, size_t /*output*/,
                                       const Tensor& expected) {
  if (is_float(expected.dtype())) {
    const Narrowing narrowed(node, expected.dtype());
    const DType type = division_type(node);
    const Tensor& input = node.data(0);
    std::vector<double> bounds(expected.size());
    for_each_encoding(node, [&](int64_t i, double scale, double /*zero*/) {
      bounds[i] = narrowed.is_open(quotient_in(type, input.real(i), scale)) ? INFINITY : 0;
    });
    return bounds;
  }
  return exact_but_for_nan(node, node.data(0));
}

void dequantize(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  for_each_encoding(node, [&](int64_t i, double scale, double zero) {
    out[0].set_real(
        i, rounded_dot(out[0].dtype(), std::array{input.real(i) - zero}, std::array{scale}));
  });
}

/// Exact, unless the output's type cannot hold every code or the scale, which are then rounded.
std::vector<double> dequantize_tolerance(const NodeView& node, const Tensor& expected) {
  const DType codes = node.input(0).dtype;
  const int digits = is_float(codes) ? format_of(codes).precision : bits_of(codes);
  const bool holds_both =
      digits < format_of(expected.dtype()).precision && node.input(1).dtype == expected.dtype();
  return holds_both ? std::vector<double>(expected.size()) : within_ulps(2)(node, expected);
}

/// In float32, step by step as the standard's definition has it.
void quantize_dynamically(const NodeView& node, Outputs out) {
  const Tensor& input = node.data(0);
  // A graph's bounds are estimated with its tensors widened to float64.
  const std::vector<double> reals = input.reals();
  const std::vector<float> values(reals.begin(), reals.end());
  float low = 0;
  float high = 0;
  for (const float value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const float scale = (high == low ? 1 : high - low) / 255;
  const double zero = std::clamp(code_of(-low / scale, 0), 0.0, 255.0);
  for (int64_t i = 0; i < input.size(); ++i) {
    out[0].set_real(i, code_of(values[i] / scale, zero));
  }
  for (size_t i = 1; i < out.size(); ++i) {
    if (node.has_output(i)) {
      out[i].set_real(0, i == 1 ? scale : zero);
    }
  }
}

/// Exact, unless the input has no range: it is not finite, or all zero.
std::vector<double> dynamic_tolerance(const NodeView& node, size_t output, const Tensor& expected) {
  const std::vector<double> values = node.data(0).reals();
  const bool open = !std::ranges::all_of(values, [](double x) { return std::isfinite(x); }) ||
                    (output == 1 && std::ranges::count(values, 0) == std::ssize(values));
  return std::vector<double>(expected.size(), open ? INFINITY : 0);
}

Tensor centred(const NodeView& node, bool right) {
  const CodeInputs side = right ? right_inputs(node) : left_inputs(node);
  const Shape& shape = node.shape(side.codes);
  std::vector<double> values = node.data(side.codes).reals();
  if (node.has_input(side.zero_point)) {
    const Tensor& zeros = node.data(side.zero_point);
    StridedWalk walk = broadcast_walk(spread_shape(node, right, side.zero_point), shape);
    for (double& value : values) {
      value -= zeros.real(walk.next());
    }
  }
  return Tensor::of_reals(DType::float64, shape, values);
}

/// Binary64 holds these sums exactly. Padding is 0 once the zero point is taken off.
Tensor sums_of(const NodeView& node) {
  Graph plain = plain_product(node);
  plain.value("left").data = centred(node, false);
  plain.value("right").data = centred(node, true);
  return evaluate_isolated(plain);
}

void multiply_codes(const NodeView& node, Outputs out) {
  out[0].set_integers(sums_of(node).integers());
}

/// The results in steps of the output's scale, before they are rounded.
std::vector<double> steps_of(const NodeView& node) {
  Shape shape = node.output().shape;
  Shape right = spread_shape(node, true, 4);
  Shape by_filter(shape.size() - std::min<size_t>(shape.size(), 1), 1);
  if (is_convolution_of_codes(node)) {
    by_filter[0] = shape[1];
    right = right.empty() ? right : by_filter;
  } else {
    const Graph plain = plain_product(node);
    const MatrixProduct product = matrix_product_of({plain, plain.nodes[0]});
    shape = product.batch;
    shape.insert(shape.end(), {product.m, product.n});
  }
  const std::vector<double> left_scales = node.data(1).reals();
  const std::vector<double> right_scales = node.data(4).reals();
  const std::vector<double> biases = node.has_input(8) ? node.data(8).reals() : std::vector{0.0};
  StridedWalk left_walk = broadcast_walk(spread_shape(node, false, 1), shape);
  StridedWalk right_walk = broadcast_walk(right, shape);
  StridedWalk bias_walk = broadcast_walk(node.has_input(8) ? by_filter : Shape{}, shape);
  const double step = node.scalar_or(6, 1);
  std::vector<double> steps = sums_of(node).reals();
  for (double& sum : steps) {
    sum = (sum + biases[bias_walk.next()]) *
          (left_scales[left_walk.next()] * right_scales[right_walk.next()]) / step;
  }
  return steps;
}

void multiply_and_requantise(const NodeView& node, Outputs out) {
  const double zero = node.scalar_or(7, 0);
  std::vector<double> codes = steps_of(node);
  for (double& code : codes) {
    code = code_of(code, zero);
  }
  out[0].set_reals(codes);
}

/// The standard fixes neither the multiplier's precision nor the tie rule. A result within a
/// quarter step of a tie may go either way, which allows double rounding and not truncation.
std::vector<double> requantising_tolerance(const NodeView& node, size_t /*output*/,
                                           const Tensor& /*expected*/) {
  std::vector<double> bounds = steps_of(node);
  for (double& bound : bounds) {
    bound = std::abs(bound - std::nearbyint(bound)) >= 0.25 ? 1 : 0;
  }
  return bounds;
}

const FloatKernel requantising{.run = multiply_and_requantise,
                               .output_tolerance = requantising_tolerance};

const bool registered = float_kernels().add({
    {"ConvInteger", {multiply_codes}},
    {"DequantizeLinear", {dequantize, dequantize_tolerance}},
    {"DynamicQuantizeLinear", {.run = quantize_dynamically, .output_tolerance = dynamic_tolerance}},
    {"MatMulInteger", {multiply_codes}},
    {"QLinearConv", requantising},
    {"QLinearMatMul", requantising},
    {"QuantizeLinear", {.run = quantize, .output_tolerance = quantize_tolerance}},
});

}  // namespace
}  // namespace opsweep
