#include "reference_ops/float/kernel.h"

#include "core/ops/composite.h"
#include "reference_ops/quantisation.h"

namespace opsweep {
namespace {

Value dequantised(Value value) {
  value.type = {value.type.real_dtype(), value.type.shape};
  if (value.data) {
    value.data = dequantise(*value.data);
  }
  return value;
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
  define_outputs(graph, node);
  const NodeView view(graph, node);
  if (is_made_of_parts(view)) {
    evaluate_parts(graph, node, evaluate_node);
    return;
  }
  std::vector<Tensor> outputs;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    outputs.emplace_back(view.has_output(i) ? view.output(i) : TensorType{.shape = {0}});
  }
  float_kernel(view).run(view, outputs);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (view.has_output(i)) {
      graph.value(node.outputs[i]).data = std::move(outputs[i]);
    }
  }
}

Graph isolated(const NodeView& node) {
  Graph graph{.opset = node.opset(), .nodes = {node.node()}, .outputs = node.node().outputs};
  for (const std::string& name : node.node().inputs) {
    if (!name.empty()) {
      graph.values[name] = dequantised(node.graph().value(name));
    }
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
  for (const Node& node : graph.nodes) {
    evaluate_node(graph, node);
  }
  return graph;
}

void evaluate_node_dequantised(Graph& graph, const Node& node) {
  Graph real = isolated(NodeView(graph, node));
  evaluate_node(real, node);
  for (const std::string& name : node.outputs) {
    if (!name.empty()) {
      Value& output = graph.value(name);
      output.data = converted(real.value(name).data.value(), output.type);
    }
  }
}

}  // namespace opsweep
