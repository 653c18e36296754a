#include "conformance/cases/native_evaluation.h"

#include <algorithm>

#include "conformance/cases/slabs.h"
#include "reference_ops/evaluator.h"
#include "reference_ops/fixed/kernel.h"
#include "reference_ops/float/summation.h"
#include "reference_ops/stepwise/kernel.h"

namespace opsweep {

bool has_only_plain_values(const NodeView& node) {
  const auto is_plain = [&](const std::string& name) {
    if (name.empty()) {
      return true;
    }
    const std::optional<Quantisation>& codes = node.graph().value(name).type.quantisation;
    return !codes || codes->in_blocks();
  };
  return std::ranges::all_of(node.node().reads(), is_plain) &&
         std::ranges::all_of(node.node().outputs, is_plain);
}

void evaluate_node_natively(Graph& graph, const Node& node, const Arithmetic& arithmetic) {
  const NodeView view(graph, node);
  if (arithmetic.accumulator && has_only_plain_values(view) &&
      find_stepwise_kernel(view, arithmetic) == nullptr) {
    evaluate_node_in_order(graph, node, *arithmetic.accumulator);
  } else {
    evaluate_node_fixed(graph, node, arithmetic);
  }
}

std::vector<Tensor> evaluate_as_documented(const Case& test, const Arithmetic& arithmetic) {
  Graph graph = test.graph;
  graph.bind_inputs(test.inputs);
  evaluate_graph(graph, [&](Graph& own, const Node& node) {
    if (test.nodes.at(node.name).documented == Placement::native) {
      evaluate_node_natively(own, node, arithmetic);
    } else {
      evaluate_node_on_host(own, node, arithmetic);
    }
  });
  return graph.output_data();
}

}  // namespace opsweep
