// Each of these is a standard operator of a later opset, on its input plus any bias.

#include <cmath>
#include <numbers>

#include "core/float_format.h"
#include "core/ops/microsoft/contrib.h"
#include "reference_ops/float/kernel.h"
#include "reference_ops/float/portable_math.h"

namespace opsweep::microsoft {
namespace {

/// The standard node alone, with the biased input.
Graph as_standard(const NodeView& node, const std::string& op, Attributes attributes) {
  Tensor input = node.data(0);
  if (node.has_input(1)) {
    const Tensor& bias = node.data(1);
    Tensor sums(input.type());
    for (int64_t i = 0; i < sums.size(); ++i) {
      sums.set_real(i, input.real(i) + bias.real(i % bias.size()));
    }
    input = sums;
  }
  Graph graph{.opset = 24,
              .nodes = {{node.node().name, op, {"x"}, {"y"}, std::move(attributes)}},
              .outputs = {"y"}};
  graph.values["x"] = {input.type(), false, input};
  graph.values["y"].type = input.type();
  return graph;
}

FloatKernel gelu_kernel(Graph (*standard)(const NodeView&)) {
  const auto run = [standard](const NodeView& node, Outputs out) {
    Graph graph = standard(node);
    out[0] = evaluate_isolated(graph);
  };
  const auto tolerance = [standard](const NodeView& node, const Tensor& expected) {
    const Graph graph = standard(node);
    const NodeView activation(graph, graph.nodes[0]);
    std::vector<double> bounds = float_kernel(activation).tolerance(activation, expected);
    // A device need not round the sum, which moves it by half an ULP. No Gelu's slope reaches 2.
    const FloatFormat format = format_of(expected.dtype());
    for (int64_t i = 0; i < expected.size() && node.has_input(1); ++i) {
      if (const double sum = activation.data(0).real(i); std::isfinite(sum)) {
        bounds[i] += format.ulp(sum);
      }
    }
    return bounds;
  };
  return {run, tolerance};
}

Graph exact_gelu(const NodeView& node) { return as_standard(node, "Gelu", {}); }

Graph fast_gelu(const NodeView& node) {
  return as_standard(node, "Gelu", {{"approximate", std::string("tanh")}});
}

/// The schema's formula has constants of six places, and ONNX Runtime's kernel the exact ones.
FloatKernel fast_gelu_kernel() {
  FloatKernel kernel = gelu_kernel(fast_gelu);
  kernel.tolerance = [exact = kernel.tolerance](const NodeView& node, const Tensor& expected) {
    constexpr double slope = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
    std::vector<double> bounds = exact(node, expected);
    const Tensor input = fast_gelu(node).value("x").data.value();
    for (int64_t i = 0; i < input.size(); ++i) {
      if (const double x = input.real(i); std::isfinite(x)) {
        const auto curve = [x](double a, double b) { return portable_tanh(x * (a + b * x * x)); };
        const double apart = curve(0.797885, 0.035677) - curve(slope, 0.044715 * slope);
        bounds[i] += std::abs(x * apart) / 2;
      }
    }
    return bounds;
  };
  return kernel;
}

Graph quick_gelu(const NodeView& node) {
  return as_standard(node, "Swish", {{"alpha", static_cast<float>(node.real("alpha"))}});
}

const bool registered = float_kernels().add({
    {key_of("BiasGelu"), gelu_kernel(exact_gelu)},
    {key_of("FastGelu"), fast_gelu_kernel()},
    {key_of("Gelu"), gelu_kernel(exact_gelu)},
    {key_of("QuickGelu"), gelu_kernel(quick_gelu)},
});

}  // namespace
}  // namespace opsweep::microsoft
