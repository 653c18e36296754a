#include "conformance/verdicts/own_error.h"

#include <algorithm>
#include <cmath>

#include "core/float_format.h"
#include "core/ops/composite.h"
#include "reference_ops/float/tolerance.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

std::vector<double> tolerance_of(const NodeView& node, size_t output, const Tensor& expected) {
  const FloatKernel& kernel = float_kernel(node);
  if (kernel.output_tolerance) {
    return kernel.output_tolerance(node, output, expected);
  }
  return kernel.tolerance && is_float(expected.dtype()) ? kernel.tolerance(node, expected)
                                                        : std::vector<double>();
}

/// A node that computes in a wider type has that type's bounds, and one rounding to its own.
void hold_to_precision(const NodeView& node, size_t output, const Tensor& expected, DType precision,
                       std::vector<double>& bounds) {
  if (bounds.empty() || !is_float(expected.dtype()) ||
      size_of(expected.dtype()) >= size_of(precision) || float_kernel(node).stores_steps) {
    return;
  }
  Graph wide = widened(node, precision);
  const Tensor precise = evaluate_isolated(wide, output);
  if (precise.dtype() != precision || precise.shape() != expected.shape()) {
    return;
  }
  const std::vector<double> finer = tolerance_of({wide, wide.nodes[0]}, output, precise);
  const FloatFormat format = format_of(expected.dtype());
  for (size_t i = 0; i < finer.size(); ++i) {
    if (const double value = expected.real(static_cast<int64_t>(i)); std::isfinite(value)) {
      bounds[i] = std::min(bounds[i], finer[i] + format.ulp(value));
    }
  }
}

}  // namespace

std::vector<double> own_error_of(const NodeView& node, size_t output, const Tensor& result,
                                 const Standard& standard) {
  const FloatKernel& kernel = float_kernel(node);
  std::vector<double> bounds = standard.likely && kernel.likely_error && is_float(result.dtype())
                                   ? kernel.likely_error(node, output, result)
                                   : tolerance_of(node, output, result);
  if (standard.precision) {
    hold_to_precision(node, output, result, *standard.precision, bounds);
  }
  return bounds;
}

bool keeps_codes(const NodeView& node, const TensorType& output) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.input(i).quantisation &&
        node.input(i).quantisation != output.quantisation) {
      return false;
    }
  }
  return node.op().effect != Effect::computes;
}

Tensor stepped(const Tensor& values, const TensorType& type, int steps) {
  Tensor codes = quantise(values, type);
  for (int64_t i = 0; i < codes.size(); ++i) {
    codes.set_real(i, codes.real(i) + steps);
  }
  return dequantise(codes);
}

void allow_for_overflow(DType type, Span& span) {
  const double beyond = format_of(type).largest() / 2;
  for (int64_t i = 0; i < span.size(); ++i) {
    if (std::isinf(span.low[i]) && span.low[i] == span.high[i]) {
      span.cover(i, std::copysign(beyond, span.low[i]), std::copysign(beyond, span.low[i]));
    }
  }
}

bool has_structure(const Graph& graph) {
  return std::ranges::any_of(expand_composites(graph, is_made_of_parts).nodes,
                             [](const Node& node) { return find_operator(node.op).structural; });
}

void set_bounds(Envelope& envelope, std::vector<double> bounds) {
  for (double& bound : bounds) {
    bound = bound > 0 ? bound : 0;
  }
  const bool is_exact = std::ranges::none_of(bounds, [](double bound) { return bound > 0; });
  envelope.bounds = is_exact ? std::vector<double>() : std::move(bounds);
}

}  // namespace opsweep
