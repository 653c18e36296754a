#include "reference_ops/evaluator.h"

#include <algorithm>

#include "core/links.h"
#include "core/ops/composite.h"

namespace opsweep {
namespace {

void release_last_uses(Graph& graph, const Links& links, const Node& node) {
  for (const std::string& name : node.reads()) {
    if (links.readers(name).back() == &node && !links.is_output(name)) {
      Value& value = graph.value(name);
      value.data.reset();
      value.items.reset();
    }
  }
}

void run_value_kernel(Graph& graph, const Node& node, const NodeStep& inner) {
  const NodeView view(graph, node);
  check_declaration(view);
  for (const std::string& name : node.reads()) {
    view.require(graph.value(name).is_evaluated(), "'{}' has no value", name);
  }
  const ValueKernel* kernel = value_kernels().find(node.op);
  view.require(kernel != nullptr, "has no reference kernel");
  std::vector<Value> results = (*kernel)(view, inner);
  view.require(view.output_count() <= results.size(), "gives at most {} outputs, not {}",
               results.size(), view.output_count());
  for (size_t i = 0; i < view.output_count(); ++i) {
    if (view.has_output(i)) {
      results[i].constant = false;
      graph.values[node.outputs[i]] = std::move(results[i]);
    }
  }
}

}  // namespace

void evaluate_graph(Graph& graph, const NodeStep& step, Keep keep) {
  std::optional<Links> links;
  if (keep == Keep::outputs) {
    links.emplace(graph);
  }
  for (const Node& node : graph.nodes) {
    step(graph, node);
    if (links) {
      release_last_uses(graph, *links, node);
    }
  }
}

void run_tensor_kernel(Graph& graph, const Node& node, const TensorKernel& kernel) {
  const NodeView view(graph, node);
  std::vector<Tensor> outputs;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    outputs.emplace_back(view.has_output(i) ? view.output(i) : TensorType{.shape = {0}});
  }
  // A result without elements needs no kernel, and kernels may divide by its sizes.
  if (std::ranges::any_of(outputs, [](const Tensor& output) { return output.size() > 0; })) {
    kernel(view, outputs);
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (view.has_output(i)) {
      graph.value(node.outputs[i]).data = std::move(outputs[i]);
    }
  }
}

Registry<ValueKernel>& value_kernels() {
  static Registry<ValueKernel> registry;
  return registry;
}

bool works_on_values(const NodeView& node) {
  return node.op().structural || (node.has_input(0) && !node.input(0).is_tensor());
}

void evaluate_node_with(Graph& graph, const Node& node, const NodeStep& inner,
                        const TensorKernel& kernel) {
  const NodeView view(graph, node);
  if (works_on_values(view)) {
    run_value_kernel(graph, node, inner);
    return;
  }
  define_outputs(graph, node);
  if (is_made_of_parts(view)) {
    evaluate_parts(graph, node, inner);
  } else {
    run_tensor_kernel(graph, node, kernel);
  }
}

}  // namespace opsweep
