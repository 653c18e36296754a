#include "reference_ops/fixed/kernel.h"

namespace opsweep {

Registry<FixedKernel>& fixed_kernels() {
  static Registry<FixedKernel> registry;
  return registry;
}

const FixedKernel* find_fixed_kernel(const NodeView& node, const Arithmetic& arithmetic) {
  const FixedKernel* own = fixed_kernels().find(arithmetic.profile + "/" + node.node().op);
  return own == nullptr && node.op().effect == Effect::moves
             ? fixed_kernels().find(arithmetic.profile + "/*")
             : own;
}

bool is_quantised(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.op().operand(i).kind == OperandKind::data) {
      return node.input(i).quantisation.has_value();
    }
  }
  return false;
}

void evaluate_node_fixed(Graph& graph, const Node& node, const Arithmetic& arithmetic) {
  const NodeView view(graph, node);
  const FixedKernel* kernel = is_quantised(view) ? find_fixed_kernel(view, arithmetic) : nullptr;
  if (kernel == nullptr) {
    evaluate_node_dequantised(graph, node);
    return;
  }
  std::vector<Tensor> outputs;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    outputs.emplace_back(view.has_output(i) ? view.output(i) : TensorType{.shape = {0}});
  }
  (*kernel)(view, arithmetic, outputs);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (view.has_output(i)) {
      graph.value(node.outputs[i]).data = std::move(outputs[i]);
    }
  }
}

std::vector<Tensor> evaluate_fixed(Graph graph, std::span<const Tensor> inputs,
                                   const Arithmetic& arithmetic) {
  graph.bind_inputs(inputs);
  for (const Node& node : graph.nodes) {
    evaluate_node_fixed(graph, node, arithmetic);
  }
  return graph.output_data();
}

}  // namespace opsweep
