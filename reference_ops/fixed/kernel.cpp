#include "reference_ops/fixed/kernel.h"

#include <algorithm>

#include "core/ops/composite.h"
#include "reference_ops/evaluator.h"
#include "reference_ops/fixed/tabulation.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/stepwise/kernel.h"

namespace opsweep {
namespace {

/// An asymmetric profile also defines how real values become codes.
bool is_in_profile(const NodeView& node, const Arithmetic& arithmetic) {
  return is_quantised(node) ||
         (arithmetic.asymmetric && node.has_output(0) && node.output().quantisation);
}

}  // namespace

Registry<FixedKernel>& fixed_kernels() {
  static Registry<FixedKernel> registry;
  return registry;
}

const FixedKernel* find_fixed_kernel(const NodeView& node, const Arithmetic& arithmetic) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.input(i).quantisation &&
        node.input(i).quantisation->in_blocks()) {
      return nullptr;
    }
  }
  const FixedKernel* own = fixed_kernels().find(arithmetic.profile + "/" + node.node().op);
  if (own != nullptr || is_composite(node) || node.op().family == "recurrent" || node.op().random ||
      node.op().declared_only || node.op().structural) {
    return own;
  }
  return fixed_kernels().find(arithmetic.profile +
                              (node.op().effect == Effect::moves ? "/*" : "/**"));
}

bool is_quantised(const NodeView& node) {
  for (size_t i = 0; i < node.input_count(); ++i) {
    if (node.has_input(i) && node.op().operand(i).kind == OperandKind::data) {
      return node.input(i).quantisation.has_value();
    }
  }
  return false;
}

bool has_fixed_point_definition(const NodeView& node, const Arithmetic& arithmetic) {
  // A user's function says nothing of how its steps are quantised.
  if (node.op().function || !is_in_profile(node, arithmetic)) {
    return false;
  }
  const bool has_kernel = find_fixed_kernel(node, arithmetic) != nullptr;
  if (has_kernel || !is_composite(node)) {
    return has_kernel;
  }
  const Graph parts = parts_of(node);
  return std::ranges::all_of(parts.nodes, [&](const Node& part) {
    return has_fixed_point_definition({parts, part}, arithmetic);
  });
}

void evaluate_node_fixed(Graph& graph, const Node& node, const Arithmetic& arithmetic) {
  const NodeView view(graph, node);
  const FixedKernel* kernel = is_in_profile(view, arithmetic)
                                  ? find_fixed_kernel(view, arithmetic)
                                  : find_stepwise_kernel(view, arithmetic);
  if (kernel == nullptr && has_fixed_point_definition(view, arithmetic)) {
    evaluate_parts(graph, node, [&](Graph& parts, const Node& part) {
      evaluate_node_fixed(parts, part, arithmetic);
    });
    return;
  }
  if (kernel == nullptr && arithmetic.accumulator && !has_quantised_values(graph)) {
    evaluate_node_in_order(graph, node, *arithmetic.accumulator);
    return;
  }
  if (kernel == nullptr) {
    evaluate_node_dequantised(graph, node);
    return;
  }
  run_tensor_kernel(graph, node, [&](const NodeView& own, Outputs out) {
    run_tabulated(*kernel, own, arithmetic, out);
  });
}

std::vector<Tensor> evaluate_fixed(Graph graph, std::span<const Tensor> inputs,
                                   const Arithmetic& arithmetic) {
  graph.bind_inputs(inputs);
  evaluate_graph(graph,
                 [&](Graph& own, const Node& node) { evaluate_node_fixed(own, node, arithmetic); });
  return graph.output_data();
}

}  // namespace opsweep
