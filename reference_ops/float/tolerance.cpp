#include "reference_ops/float/tolerance.h"

#include <algorithm>
#include <cmath>

#include "core/float_format.h"

namespace opsweep {
namespace {

bool is_whole(double value) { return value == std::floor(value); }

bool has_only_integers(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && !std::ranges::all_of(node.data(i).reals(), is_whole)) {
      return false;
    }
  }
  return std::ranges::all_of(node.node().attributes, [](const auto& attribute) {
    const float* factor = std::get_if<float>(&attribute.second);
    return factor == nullptr || is_whole(*factor);
  });
}

std::vector<double> proportional(const NodeView& node, const Tensor& expected, bool divides) {
  const FloatFormat format = format_of(expected.dtype());
  const auto terms = static_cast<double>(node.op().terms(node));
  const double relative = summation_error(expected.dtype(), node.op().terms(node));
  const double exact_below =
      has_only_integers(node) ? std::ldexp(1.0, format.precision) / (divides ? terms : 1) : 0;
  std::vector<double> bounds = on_magnitudes(node).reals();
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double last_place = format.ulp(expected.real(i));
    // Each product may also underflow by one subnormal step.
    const double general = relative * bounds[i] + last_place + terms * format.ulp(0);
    const double of_integers = divides ? std::min(general, 0.5 / terms + last_place) : 0;
    bounds[i] = bounds[i] < exact_below ? of_integers : general;
  }
  return bounds;
}

}  // namespace

Tolerance within_ulps(double ulps, double floor_ulps) {
  return [=](const NodeView&, const Tensor& expected) {
    const FloatFormat format = format_of(expected.dtype());
    std::vector<double> bounds = expected.reals();
    for (double& bound : bounds) {
      bound = ulps * format.ulp(bound) + floor_ulps * format.ulp(1);
    }
    return bounds;
  };
}

std::vector<double> exact_but_for_nan(const NodeView& /*node*/, const Tensor& expected) {
  std::vector<double> bounds = expected.reals();
  for (double& bound : bounds) {
    bound = std::isnan(bound) ? INFINITY : 0;
  }
  return bounds;
}

double summation_roundings(int64_t terms) {
  // The worst case is one rounding a term. In long sums the errors add like a random walk.
  const auto count = static_cast<double>(terms);
  return std::min(count, 4 * std::sqrt(count)) + 2;
}

double summation_error(DType type, int64_t terms) {
  return summation_roundings(terms) * format_of(type).ulp(1) / 2;
}

Tensor on_magnitudes(const NodeView& node) {
  return on_changed_operands(node, [](double x) { return std::abs(x); });
}

Tensor on_changed_operands(const NodeView& node, double (*change)(double)) {
  Graph graph = isolated(node);
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.op().operand(i).kind != OperandKind::parameter) {
      Tensor changed(node.input(i));
      const Tensor& values = node.data(i);
      for (int64_t j = 0; j < values.size(); ++j) {
        const double value = values.real(j);
        changed.set_real(j, std::isfinite(value) ? change(value) : 0);
      }
      graph.value(node.node().inputs[i]).data = changed;
    }
  }
  for (auto& [name, attribute] : graph.nodes[0].attributes) {
    if (float* factor = std::get_if<float>(&attribute)) {
      *factor = static_cast<float>(change(*factor));
    }
  }
  return evaluate_isolated(graph);
}

Graph widened(const NodeView& node, DType type) {
  Graph graph = isolated(node);
  for (auto& [name, value] : graph.values) {
    if (is_float(value.type.dtype) && size_of(value.type.dtype) < size_of(type)) {
      value.type.dtype = type;
      value.data = Tensor::of_reals(type, value.type.shape, value.data.value().reals());
    }
  }
  define_outputs(graph, graph.nodes[0]);
  return graph;
}

std::vector<double> sum_tolerance(const NodeView& node, const Tensor& expected) {
  return proportional(node, expected, false);
}

std::vector<double> mean_tolerance(const NodeView& node, const Tensor& expected) {
  return proportional(node, expected, true);
}

}  // namespace opsweep
