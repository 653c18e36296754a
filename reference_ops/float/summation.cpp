#include "reference_ops/float/summation.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "core/float_format.h"
#include "reference_ops/evaluator.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

/// a + b, so that a second rounding to a narrower type gives what one rounding would.
double sum_rounded_to_odd(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  const double lost = (a - (sum - from_b)) + (b - from_b);
  const auto bits = std::bit_cast<uint64_t>(sum);
  if (!std::isfinite(sum) || lost == 0 || bits % 2 == 1) {
    return sum;
  }
  return std::bit_cast<double>((lost > 0) == (sum > 0) ? bits + 1 : bits - 1);
}

/// Weights in blocks enter a sum as the floats that they stand for.
void expand_blocks(Graph& graph, const Node& node) {
  for (const std::string& name : node.reads()) {
    if (graph.value(name).type.quantisation) {
      Value& weights = graph.value(name);
      weights.data = dequantise(weights.data.value());
      weights.type = weights.data->type();
    }
  }
}

}  // namespace

double Summation::step(double held, double a, double b) const {
  return round_to(accumulator.value(), sum_rounded_to_odd(held, a * b));
}

double Summation::sum(std::span<const double> terms, int64_t divisor) const {
  if (!accumulator) {
    return rounded_sum(result, terms, divisor);
  }
  double held = 0;
  for (const double term : terms) {
    held = step(held, term, 1);
  }
  held += 0.0;  // a sum that underflowed to −0 becomes +0
  return rounded_sum(result, {&held, 1}, divisor);
}

std::vector<double> Summation::products(const Rows<double>& a, const Rows<double>& b) const {
  if (!accumulator) {
    return rounded_products(result, a, b);
  }
  return products_in_order(a, b, 0,
                           [this](double held, double x, double y) { return step(held, x, y); });
}

Registry<SummingKernel>& summing_kernels() {
  static Registry<SummingKernel> registry;
  return registry;
}

FloatKernel correctly_summed(SummingKernel kernel, Tolerance tolerance,
                             OutputTolerance likely_error) {
  return {
      .run = [kernel](const NodeView& node, Outputs out) { kernel(node, {out[0].dtype()}, out); },
      .tolerance = std::move(tolerance),
      .likely_error = std::move(likely_error)};
}

bool has_stated_order(const NodeView& node) {
  return summing_kernels().find(node.node().op) != nullptr && is_float(node.input(0).dtype) &&
         node.input(0).dtype != DType::float64;
}

bool is_basic_arithmetic(const NodeView& node) {
  static const std::set<std::string> names{"Add", "Sub", "Mul", "Div", "Reciprocal", "Sqrt"};
  return names.contains(node.node().op);
}

NodeStep steps_in_order(DType accumulator) {
  return [accumulator](Graph& graph, const Node& node) {
    evaluate_node_in_order(graph, node, accumulator);
  };
}

void evaluate_node_in_order(Graph& graph, const Node& node, DType accumulator) {
  const auto compute = [accumulator](const NodeView& view, Outputs out) {
    if (!has_stated_order(view)) {
      float_kernel(view).run(view, out);
      return;
    }
    const DType type = out[0].dtype();
    const DType held = type == accumulator ? accumulator : DType::float32;
    (*summing_kernels().find(view.node().op))(view, {type, held}, out);
  };
  expand_blocks(graph, node);
  evaluate_node_with(graph, node, steps_in_order(accumulator), compute);
}

bool has_quantised_values(const Graph& graph) {
  return std::ranges::any_of(graph.values, [](const auto& entry) {
    const std::optional<Quantisation>& codes = entry.second.type.quantisation;
    return codes && !codes->in_blocks();
  });
}

Graph evaluate_in_order(Graph graph, std::span<const Tensor> inputs, DType accumulator) {
  graph.bind_inputs(inputs);
  evaluate_graph(graph, steps_in_order(accumulator));
  return graph;
}

}  // namespace opsweep
