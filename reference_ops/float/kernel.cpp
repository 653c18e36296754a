#include "reference_ops/float/kernel.h"

#include "core/ops/composite.h"
#include "core/values.h"
#include "reference_ops/evaluator.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

Value dequantised(Value value) {
  value.type = unquantised_type(std::move(value.type));
  if (value.data) {
    value.data = dequantise(*value.data);
  }
  return value;
}

/// Gives a value of a typed graph a real result, whose shape may have depended on the data.
void store_result(Value result, Value& output) {
  // The type of a value of unknown rank is a guess, unless the compiler has given it a format.
  const bool keeps_type = output.type.sizes != Sizes::unranked || output.type.quantisation ||
                          (is_float(output.type.dtype) && is_float(result.type.dtype));
  if (result.type.is_tensor() && keeps_type) {
    result.type = {output.type.dtype, result.type.shape, output.type.quantisation};
    result.data = converted(result.data.value(), result.type);
  }
  result.constant = output.constant;
  output = std::move(result);
}

}  // namespace

Registry<FloatKernel>& float_kernels() {
  static Registry<FloatKernel> registry;
  return registry;
}

const FloatKernel& float_kernel(const NodeView& node) {
  const FloatKernel* kernel = float_kernels().find(node.node().op);
  node.require(kernel != nullptr, "has no reference kernel");
  return *kernel;
}

bool is_made_of_parts(const NodeView& node) {
  return is_composite(node) && float_kernels().find(node.node().op) == nullptr;
}

void evaluate_node(Graph& graph, const Node& node) {
  evaluate_node_with(graph, node, evaluate_node,
                     [](const NodeView& view, Outputs out) { float_kernel(view).run(view, out); });
}

Graph isolated(const NodeView& node) {
  Graph graph{.opset = node.opset(), .nodes = {node.node()}, .outputs = node.node().outputs};
  for (const std::string& name : node.node().reads()) {
    graph.values[name] = dequantised(node.graph().value(name));
  }
  return graph;
}

Tensor evaluate_isolated(Graph& graph, size_t output) {
  evaluate_node(graph, graph.nodes.front());
  return graph.value(graph.outputs.at(output)).data.value();
}

Graph evaluate_float(Graph graph, std::span<const Tensor> inputs) {
  graph.bind_inputs(inputs);
  for (auto& [name, value] : graph.values) {
    value = dequantised(std::move(value));
  }
  evaluate_graph(graph, evaluate_node);
  return graph;
}

void evaluate_node_dequantised(Graph& graph, const Node& node) {
  Graph real = isolated(NodeView(graph, node));
  evaluate_node(real, node);
  for (const std::string& name : node.outputs) {
    if (!name.empty()) {
      store_result(real.value(name), graph.value(name));
    }
  }
}

}  // namespace opsweep
