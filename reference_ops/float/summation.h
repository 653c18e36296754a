#pragma once

#include <optional>

#include "reference_ops/float/likely_error.h"
#include "reference_ops/float/products.h"

namespace opsweep {

/// How a kernel adds up its terms: correctly rounded, or one by one in an accumulator of a given
/// type, in the order that docs/arithmetic.md states.
struct Summation {
  DType result;
  std::optional<DType> accumulator;

  /// Σ terms over `divisor`.
  double sum(std::span<const double> terms, int64_t divisor = 1) const;
  /// As rounded_products.
  std::vector<double> products(const Rows<double>& a, const Rows<double>& b) const;
  /// The accumulator after one fused multiply-add.
  double step(double held, double a, double b) const;
};

/// What a device declares to follow a target that has an accumulator and no fixed-point profile.
constexpr const char* ordered_arithmetic = "ordered";

using SummingKernel = void (*)(const NodeView&, const Summation&, Outputs);

/// The operators that have a stated order.
Registry<SummingKernel>& summing_kernels();

/// The correctly rounded form of such a kernel.
FloatKernel correctly_summed(SummingKernel kernel, Tolerance tolerance,
                             OutputTolerance likely_error = likely_sum_error);

/// Whether the node sums float32 or narrower values, and has a stated order.
bool has_stated_order(const NodeView& node);

/// Whether IEEE 754 defines the node's result, so that exact hardware must round it correctly.
bool is_basic_arithmetic(const NodeView& node);

/// Like evaluate_node, but sums run in the stated order wherever there is one. An accumulator
/// that is narrower than the node's type gives way to float32. Weights in blocks are dequantised
/// in the graph.
void evaluate_node_in_order(Graph& graph, const Node& node, DType accumulator);

/// Weights in blocks do not count.
bool has_quantised_values(const Graph& graph);

/// Evaluates a graph that has none in that way.
Graph evaluate_in_order(Graph graph, std::span<const Tensor> inputs, DType accumulator);

}  // namespace opsweep
