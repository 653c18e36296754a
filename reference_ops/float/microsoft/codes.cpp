#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "core/ops/microsoft/contrib.h"
#include "reference_ops/float/microsoft/fusion.h"
#include "reference_ops/float/tolerance.h"

namespace opsweep::microsoft {
namespace {

/// The parts of a node, evaluated. The last is a QuantizeLinear.
Graph quantising_parts(const NodeView& node) {
  Graph parts = parts_of(node);
  for (const Node& part : parts.nodes) {
    evaluate_node(parts, part);
  }
  return parts;
}

void run_quantising(const NodeView& node, Outputs out) {
  out[0] = quantising_parts(node).output_data().front();
}

/// As for the standard's QLinear operators, a result within a quarter step of a tie may go either
/// way, which allows double rounding and not truncation.
std::vector<double> near_ties(const NodeView& node, size_t /*output*/, const Tensor& /*expected*/) {
  const Graph parts = quantising_parts(node);
  const NodeView last(parts, parts.nodes.back());
  const double scale = last.data(1).real(0);
  std::vector<double> bounds = last.data(0).reals();
  for (double& bound : bounds) {
    const double steps = bound / scale;
    bound = std::abs(steps - std::nearbyint(steps)) >= 0.25 ? 1 : 0;
  }
  return bounds;
}

const FloatKernel quantising{.run = run_quantising, .output_tolerance = near_ties};

/// Binary64 holds both operands exactly. In float32 the noise of their rounding would decide ties,
/// which whole tensors lie on where a constant is half of a range, as the 1 in a GELU is.
FloatKernel binary_of_codes(double (*combine)(double, double)) {
  const auto run = [combine](const NodeView& node, Outputs out) {
    const auto reader = [&](size_t i) {
      return
          [&codes = node.data(i), scale = node.scalar_or(i + 1, 1), zero = node.scalar_or(i + 2, 0),
           walk = broadcast_walk(node.shape(i), out[0].shape())]() mutable {
            return (codes.real(walk.next()) - zero) * scale;
          };
    };
    auto next_a = reader(0);
    auto next_b = reader(3);
    const double scale = node.scalar_or(6, 1);
    const double zero = node.scalar_or(7, 0);
    for (int64_t i = 0; i < out[0].size(); ++i) {
      const double steps = std::nearbyint(combine(next_a(), next_b()) / scale);
      out[0].set_real(i, (std::isnan(steps) ? 0 : steps) + zero);
    }
  };
  return {.run = run, .output_tolerance = near_ties};
}

/// Integer sums are scaled in float32, whatever the type of the result.
Latitude scaled_in_single(const NodeView& node) {
  return {node.output().real_dtype(), DType::float32};
}

/// QGemm gives codes or floats.
FloatKernel gemm_of_codes_kernel() {
  const auto kernel_for = [reals = fused_kernel()](const NodeView& node) {
    return is_float(node.output().dtype) ? reals : quantising;
  };
  return {.run = [=](const NodeView& node, Outputs out) { kernel_for(node).run(node, out); },
          .output_tolerance =
              [=](const NodeView& node, size_t output, const Tensor& expected) {
                return kernel_for(node).output_tolerance(node, output, expected);
              }};
}

/// Half a step of the int8 codes that reach the largest magnitude in each block of a row.
std::vector<double> errors_of_int8_blocks(const NodeView& node) {
  const int64_t length = node.integer("K");
  const int64_t block = node.integer("block_size");
  const FloatFormat single = format_of(DType::float32);
  std::vector<double> errors = node.data(0).reals();
  for (int64_t row = 0; row < std::ssize(errors); row += length) {
    for (int64_t first = 0; first < length; first += block) {
      const auto values = std::span(errors).subspan(row + first, std::min(block, length - first));
      double largest = 0;
      for (const double value : values) {
        largest = std::isnan(value) ? HUGE_VAL : std::max(largest, std::abs(value));
      }
      // A step that float32 holds only as a subnormal has no reciprocal to multiply by.
      const double step = largest / 127;
      const bool has_no_step = largest > 0 && step < single.smallest_normal();
      std::ranges::fill(values, has_no_step ? HUGE_VAL : step / 2 + 2 * single.ulp(1) * largest);
    }
  }
  return errors;
}

/// accuracy_level names the coarsest type in which a device may hold A, and compute with it.
Latitude by_accuracy_level(const NodeView& node) {
  constexpr int64_t half_level = 2;
  constexpr int64_t bfloat_level = 3;
  constexpr int64_t int8_level = 4;
  Latitude latitude = in_own_type(node);
  const int64_t level = node.integer("accuracy_level");
  if (level == int8_level) {
    latitude.input_errors = errors_of_int8_blocks(node);
  } else if (level == bfloat_level) {
    latitude.rounding = DType::bfloat16;
  } else if (level == half_level) {
    latitude.range = DType::float16;
    latitude.rounding = latitude.rounding == DType::bfloat16 ? DType::bfloat16 : DType::float16;
  }
  return latitude;
}

/// −Σ|a·scale·zero point| for each result: the product of magnitudes, with codes of zero.
Tensor zero_point_terms(const NodeView& node) {
  Graph graph = isolated(node);
  Names& inputs = graph.nodes[0].inputs;
  inputs.resize(4);
  for (std::string& name : inputs) {
    if (!name.empty() && is_float(graph.value(name).type.dtype)) {
      Tensor magnitudes(graph.value(name).type);
      for (int64_t i = 0; i < magnitudes.size(); ++i) {
        magnitudes.set_real(i, std::abs(graph.value(name).data.value().real(i)));
      }
      graph.value(name).data = magnitudes;
    }
  }
  inputs[1] = graph.add_constant("zeros", Tensor(node.input(1)));
  return evaluate_isolated(graph);
}

/// A weight may be worked out as code × scale − zero point × scale. Each of those products rounds
/// an offset that then cancels.
FloatKernel packed_matmul_kernel() {
  FloatKernel kernel = fused_kernel(by_accuracy_level);
  kernel.output_tolerance = [fused = kernel.output_tolerance](const NodeView& node, size_t output,
                                                              const Tensor& expected) {
    std::vector<double> bounds = fused(node, output, expected);
    const Tensor offsets = zero_point_terms(node);
    const double two_roundings = format_of(by_accuracy_level(node).rounding).ulp(1);
    for (int64_t i = 0; i < offsets.size(); ++i) {
      bounds[i] += std::isnan(offsets.real(i)) ? HUGE_VAL : two_roundings * -offsets.real(i);
    }
    return bounds;
  };
  return kernel;
}

// The standard's two conversions read the same operands, and their kernels take any type.

const FloatKernel& standard_kernel(const NodeView& node) {
  return *float_kernels().find(OperatorName::of(node.node().op).type);
}

void run_standard(const NodeView& node, Outputs out) { standard_kernel(node).run(node, out); }

std::vector<double> standard_tolerance(const NodeView& node, const Tensor& expected) {
  return standard_kernel(node).tolerance(node, expected);
}

/// The schema does not say whether float16 values are divided in float16 or in float32.
std::vector<double> either_quotient(const NodeView& node, size_t output, const Tensor& expected) {
  std::vector<double> bounds = standard_kernel(node).output_tolerance(node, output, expected);
  Graph wide = widened(node, DType::float32);
  const Tensor codes = evaluate_isolated(wide);
  for (int64_t i = 0; i < codes.size(); ++i) {
    bounds[i] += std::abs(codes.real(i) - expected.real(i));
  }
  return bounds;
}

const bool registered = float_kernels().add({
    {key_of("DequantizeLinear"), {run_standard, standard_tolerance}},
    {key_of("DynamicQuantizeMatMul"), fused_kernel()},
    {key_of("GatherBlockQuantized"), fused_kernel()},
    {key_of("MatMulIntegerToFloat"), fused_kernel(scaled_in_single)},
    {key_of("MatMulNBits"), packed_matmul_kernel()},
    {key_of("QAttention"), fused_kernel(scaled_in_single)},
    {key_of("QGemm"), gemm_of_codes_kernel()},
    {key_of("QLinearAdd"), binary_of_codes([](double a, double b) { return a + b; })},
    {key_of("QLinearAveragePool"), quantising},
    {key_of("QLinearConcat"), quantising},
    {key_of("QLinearGlobalAveragePool"), quantising},
    {key_of("QLinearLeakyRelu"), quantising},
    {key_of("QLinearMul"), binary_of_codes([](double a, double b) { return a * b; })},
    {key_of("QLinearSigmoid"), quantising},
    {key_of("QLinearSoftmax"), quantising},
    {key_of("QLinearWhere"), quantising},
    {key_of("QuantizeLinear"), {.run = run_standard, .output_tolerance = either_quotient}},
});

}  // namespace
}  // namespace opsweep::microsoft
